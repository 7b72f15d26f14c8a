import { constants } from "node:os";
import { isatty } from "node:tty";
import spawn from "cross-spawn";
import { UsageError } from "../exit.js";

/** A program to start. */
export interface Invocation {
  readonly command: string;
  readonly args: readonly string[];
  /** Variables to add to our own. */
  readonly env?: Readonly<Record<string, string>>;
  /** Added to the error message if the command cannot be started. */
  readonly advice?: string;
}

const SIGNALS = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"] as const;

/** A terminal sends these to the child too. Forwarding one would look like a second Ctrl-C. */
const FROM_KEYBOARD = new Set(["SIGINT", "SIGQUIT"]);

export function cannotRun(command: string, code?: string, advice?: string): UsageError {
  const cause = code === "ENOENT" ? "it was not found on PATH" : code;
  return new UsageError(`cannot run ${command}: ${cause}${advice ? `; ${advice}` : ""}`);
}

/** Runs a program on our standard streams. Gives its exit code, or 128 plus its fatal signal. */
export async function runChild({ command, args, env, advice }: Invocation): Promise<number> {
  const isOnTerminal = [0, 1, 2].some(isatty);
  const passOn = (signal: NodeJS.Signals): void => {
    if (!isOnTerminal || !FROM_KEYBOARD.has(signal)) child.kill(signal);
  };
  // Listen before spawning, or a signal could kill this process and leave the child with no proxy.
  for (const signal of SIGNALS) process.on(signal, passOn);
  const child = spawn(command, args, { stdio: "inherit", env: { ...process.env, ...env } });
  try {
    return await new Promise<number>((resolve, reject) => {
      child.on("error", reject);
      child.on("exit", (code, signal) =>
        resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)),
      );
    });
  } catch (error) {
    throw cannotRun(command, (error as NodeJS.ErrnoException).code, advice);
  } finally {
    for (const signal of SIGNALS) process.off(signal, passOn);
  }
}
