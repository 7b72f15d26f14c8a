import { closeSync, openSync } from "node:fs";
import { isatty } from "node:tty";

/** Gives a test for whether a SIGHUP came from the closing of this process's terminal. */
export function watchTerminal(): () => boolean {
  // Windows has no other cause for that signal.
  if (process.platform === "win32") return () => true;
  // `nohup` leaves no stream on the terminal, and asks for a process that outlives it.
  const streams = [0, 1, 2].filter(isatty);
  const wasControlled = streams.length > 0 && hasControllingTerminal();
  // If only the shell has ended, the streams are still a terminal's.
  return () => !streams.every(isatty) || (wasControlled && !hasControllingTerminal());
}

function hasControllingTerminal(): boolean {
  try {
    closeSync(openSync("/dev/tty", "r"));
    return true;
  } catch {
    return false;
  }
}
