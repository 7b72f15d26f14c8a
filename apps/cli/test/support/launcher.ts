// `callward codex` with the real Codex CLI on its PATH.
import { symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { assistantMessage, type Item, replayOf } from "@callward/fixtures";
import type { MockUpstream, ReceivedRequest } from "@callward/mock-upstream";
import { BIN, callward, folderWith, startBackend } from "./callward.js";
import { CODEX_SCRIPT } from "./codex.js";
import type { CodexHome } from "./codex-home.js";
import { appendToLedger } from "./ledger.js";

export const isProbe = ({ headers }: ReceivedRequest): boolean =>
  headers["user-agent"] === "callward-doctor";

/** Makes these calls in the first of Codex's turns. The launcher's probes come before it. */
export const startCalling = (...calls: Item[]): Promise<MockUpstream> =>
  startBackend({
    script: (request) =>
      isProbe(request) || calls.length === 0 ? [assistantMessage("OK")] : calls.splice(0),
  });

export function startReplaying(): Promise<MockUpstream> {
  const call = appendToLedger.byCommand("a");
  return startCalling(call, replayOf(call));
}

/** The environment of a user who has `codex` and `callward`, and keeps their state in this home. */
export function userEnv(home: CodexHome): Record<string, string> {
  const bin = folderWith();
  symlinkSync(CODEX_SCRIPT, join(bin, "codex"));
  const script = `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`;
  writeFileSync(join(bin, "callward"), script, { mode: 0o755 });
  const PATH = [bin, dirname(process.execPath), home.env.PATH].join(delimiter);
  return { ...home.env, PATH, XDG_STATE_HOME: join(home.path, "state") };
}

export const launch = (
  home: CodexHome,
  args: readonly string[],
  env: Record<string, string> = {},
): ReturnType<typeof callward> =>
  callward(["codex", ...args], { cwd: home.cwd, env: { ...userEnv(home), ...env } });
