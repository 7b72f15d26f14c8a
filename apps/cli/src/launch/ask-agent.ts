import { closeSync, openSync, readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { codeOf } from "@callward/proxy/internal";
import spawn from "cross-spawn";
import { cannotRun } from "./child.js";
import { installAdvice, type Launcher } from "./launcher.js";
import type { Scratch } from "./scratch.js";

const TIMEOUT_MS = 120_000;
const MAX_COMPLAINT = 300;

export interface Answer {
  readonly output: string;
  /** What the agent said if it failed. */
  readonly complaint: string | undefined;
}

/** Runs a command of the agent's that asks no model, so that it resolves its own settings. */
export function askAgent(
  launcher: Launcher,
  args: readonly string[],
  scratch: Scratch,
  cwd?: string,
): Answer {
  // A program that exits at once may leave a long output cut short in a pipe.
  const file = scratch.write("answer", "");
  const output = openSync(file, "w");
  const { error, status, stderr } = spawn.sync(launcher.command, args, {
    cwd,
    encoding: "utf8",
    stdio: ["ignore", output, "pipe"],
    timeout: TIMEOUT_MS,
  });
  closeSync(output);
  if (error) throw cannotRun(launcher.command, codeOf(error), installAdvice(launcher));
  const said = stripVTControlCharacters(stderr).replace(/\s+/g, " ").trim().slice(0, MAX_COMPLAINT);
  return {
    output: stripVTControlCharacters(readFileSync(file, "utf8")),
    complaint: status === 0 ? undefined : said || `it exited with ${status}`,
  };
}
