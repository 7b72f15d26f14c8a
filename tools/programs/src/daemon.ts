import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const START_MS = 60_000;

export interface DaemonOptions {
  /** Its working directory and its home. */
  readonly folder: string;
  /** Its only other variables: this machine's could point it elsewhere. */
  readonly env: Readonly<Record<string, string>>;
  /** A URL that answers 200 once it is ready. */
  readonly readyAt: string;
}

export interface Daemon {
  /** What it has written to stderr so far. */
  readonly log: () => string;
  readonly stop: () => Promise<void>;
}

/** A port on loopback that nothing listens on. */
export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** Starts a server, and waits until it is ready. */
export async function startDaemon(
  program: string,
  args: readonly string[],
  { folder, env, readyAt }: DaemonOptions,
): Promise<Daemon> {
  const child = spawn(program, args, {
    cwd: folder,
    env: { HOME: folder, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  await once(child, "spawn");
  const exited = once(child, "exit");
  async function stop(): Promise<void> {
    child.kill();
    await exited;
  }
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (log += text));

  const deadline = Date.now() + START_MS;
  while (!(await fetch(readyAt).catch(() => undefined))?.ok) {
    const hasEnded = child.exitCode !== null || child.signalCode !== null;
    if (hasEnded || Date.now() > deadline) {
      await stop();
      throw new Error(`${program} did not start:\n${log}`);
    }
    await sleep(50);
  }
  return { log: () => log, stop };
}
