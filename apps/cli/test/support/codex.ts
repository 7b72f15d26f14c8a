import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { type CodexHome, type CodexOptions, createCodexHome } from "./codex-home.js";

/** The Codex CLI's entry point, to be run with Node. */
export const CODEX_SCRIPT = createRequire(import.meta.url).resolve("@openai/codex/bin/codex.js");

/** The arguments that make Codex run one turn and print its events. */
export const EXEC_ARGS = ["exec", "--json", "--skip-git-repo-check"];

/** One line of `codex exec --json`. */
interface CodexEvent {
  readonly type: string;
  readonly thread_id?: string;
  readonly [field: string]: unknown;
}

/** What came of running Codex. */
export interface CodexRun {
  /** `null` if a signal ended it. */
  readonly exitCode: number | null;
  readonly events: CodexEvent[];
  /** The ledger's lines after the run, those of earlier runs in the same home included. */
  readonly ledger: string[];
  readonly stdout: string;
  readonly stderr: string;
  readonly home: CodexHome;
}

/** Runs one turn of the real Codex CLI in a home of its own. */
export async function runCodex(options: CodexOptions, prompt = "Go ahead."): Promise<CodexRun> {
  return runInHome(await createCodexHome(options), [CODEX_SCRIPT, ...EXEC_ARGS, prompt]);
}

/** Runs one turn in a fork of an earlier run's thread, as `codex exec fork` does. */
export function forkCodex(parent: CodexRun, prompt = "Go on."): Promise<CodexRun> {
  const thread = parent.events.find(({ type }) => type === "thread.started")?.thread_id;
  if (!thread) throw new Error(`Codex started no thread to fork: ${parent.stderr}`);
  return runInHome(parent.home, [CODEX_SCRIPT, ...EXEC_ARGS, "fork", thread, prompt]);
}

/** Runs Node with `args` in a Codex home. */
export async function runInHome(home: CodexHome, args: readonly string[]): Promise<CodexRun> {
  const child = spawn(process.execPath, args, {
    cwd: home.cwd,
    env: home.env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  // A test that times out must not leave Codex running. Its launcher passes the signal on.
  onTestFinished(() => void child.kill());
  const [stdout, stderr] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  const events = stdout
    .split("\n")
    .filter((line) => line.startsWith('{"type":'))
    .map((line) => JSON.parse(line) as CodexEvent);
  return {
    exitCode: child.exitCode,
    events,
    ledger: await home.readLedger(),
    stdout,
    stderr,
    home,
  };
}
