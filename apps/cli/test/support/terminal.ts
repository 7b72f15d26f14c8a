import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { onTestFinished, vi } from "vitest";

/** Node opens no pseudo-terminal, so util-linux's `script` does. */
export const HAS_TERMINAL = /util-linux/.test(String(spawnSync("script", ["--version"]).stdout));

/** Node's own pattern leaves the text of a title that has blanks. */
const WINDOW_TITLE = new RegExp(String.raw`\x1b\]0;[^\x07]*\x07`, "g");

interface Terminal {
  /** Killing it closes the terminal. */
  readonly window: ChildProcess;
  readonly done: Promise<unknown>;
  /** Pastes a line, and presses Enter. */
  enter(line: string): Promise<void>;
  /** Waits for the text on the terminal to match, and gives the match. */
  readonly shown: (pattern: RegExp) => Promise<string>;
}

/** Runs a shell's command line on a terminal of its own. */
export function onTerminal(line: string, cwd: string, env: Record<string, string>): Terminal {
  const window = spawn("script", ["-qefc", `stty rows 40 cols 200; ${line}`, "/dev/null"], {
    cwd,
    env: { TERM: "xterm", SHELL: "/bin/sh", ...env },
  });
  onTestFinished(() => void window.kill("SIGKILL"));
  let output = "";
  window.stdout.setEncoding("utf8").on("data", (text: string) => (output += text));
  window.stdin.on("error", () => {});
  function match(pattern: RegExp): string {
    const text = stripVTControlCharacters(output.replace(WINDOW_TITLE, ""));
    const found = pattern.exec(text)?.[0];
    if (found === undefined) throw new Error(`No ${pattern} in ${text.slice(-3000)}`);
    return found;
  }
  return {
    window,
    done: once(window, "close"),
    // Codex takes an Enter amid fast typing for a part of a paste, but not one after a marked paste.
    enter: (text) =>
      new Promise((done) => window.stdin.write(`\x1b[200~${text}\x1b[201~\r`, () => done())),
    shown: (pattern) => vi.waitFor(() => match(pattern), { timeout: 170_000, interval: 100 }),
  };
}
