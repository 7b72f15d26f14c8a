import type { ChildProcess, SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import spawn from "cross-spawn";

const TIMEOUT_MS = 30_000;

/** Starts Codex out of the user's sight, to ask it something. */
export const startCodex = (args: readonly string[], options?: SpawnOptions): ChildProcess =>
  spawn("codex", args, { stdio: ["ignore", "pipe", "ignore"], timeout: TIMEOUT_MS, ...options });

/** What Codex prints, or `undefined` if it fails or cannot be started. */
export async function codexOutput(
  args: readonly string[],
  options?: SpawnOptions,
): Promise<string | undefined> {
  const child = startCodex(args, options);
  try {
    const [output] = await Promise.all([child.stdout && text(child.stdout), once(child, "close")]);
    return child.exitCode === 0 ? (output ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

export const asOverrides = (overrides: readonly string[]): string[] =>
  overrides.flatMap((each) => ["-c", each]);
