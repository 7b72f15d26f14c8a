// `callward serve` on a terminal, where SIGHUP has two meanings.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { BIN, folderWith, startBackend, TIMEOUT_MS } from "./support/callward.js";
import { HAS_TERMINAL, onTerminal } from "./support/terminal.js";

const eventually = <T>(check: () => T) => vi.waitFor(check, TIMEOUT_MS / 2);

async function serveOnTerminal(prefix = "") {
  const { url } = await startBackend();
  const home = folderWith();
  const read = (name: string): string => readFileSync(join(home, name), "utf8");
  const serve = `"${process.execPath}" "${BIN}" serve --port 0 --upstream ${url}`;
  const terminal = onTerminal(`echo $$ > pid; exec ${prefix} ${serve} > log 2>&1`, home, {
    HOME: home,
    PATH: process.env.PATH,
  });
  const origin = await eventually(() => /listening on (\S+)/.exec(read("log"))[1]);
  const isUp = () => fetch(`${origin}/healthz`).then(Boolean, () => false);
  const signal = (name: NodeJS.Signals) => process.kill(Number(read("pid")), name);
  onTestFinished(async () => {
    if (await isUp()) signal("SIGKILL");
  });
  const hasReloaded = () => eventually(() => expect(read("log")).toContain("were reloaded"));
  return { terminal, isUp, signal, hasReloaded };
}

describe.runIf(HAS_TERMINAL)("on a terminal", () => {
  test("serve reloads on SIGHUP, and stops when the terminal closes", async () => {
    const { terminal, isUp, signal, hasReloaded } = await serveOnTerminal();
    signal("SIGHUP");
    await hasReloaded();
    expect(await isUp()).toBe(true);
    terminal.window.kill("SIGKILL");
    await eventually(async () => expect(await isUp()).toBe(false));
  });

  test("under nohup it goes on", async () => {
    const { terminal, isUp, hasReloaded } = await serveOnTerminal("nohup");
    terminal.window.kill("SIGKILL");
    await hasReloaded();
    expect(await isUp()).toBe(true);
  });
});
