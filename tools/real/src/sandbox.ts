import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { type AgentName, installAgent, OFFLINE } from "@callward/programs";
import { BIN, folderWith } from "callward/test/support/callward.js";
import { onTestFinished } from "vitest";
import type { Server } from "./server.js";

const REPOSITORY = join(import.meta.dirname, "../../..");

interface Launch {
  readonly server: Server;
  /** The arguments after `callward AGENT`. */
  readonly args: readonly string[];
  /** The files of the user's home, which is also the working directory. */
  readonly files: Readonly<Record<string, object>>;
}

interface Launched {
  readonly code: number | null;
  readonly output: string;
  readonly home: string;
}

/** Runs an agent by its launcher, where it sees no real home, and no network but this server. */
export async function launchAgent(agent: AgentName, options: Launch): Promise<Launched> {
  const [installed, home, own] = [installAgent(agent), folderWith(options.files), folderWith()];
  const port = Number(new URL(options.server.url).port);
  const socket = join(own, "server");
  const bridge = createServer((near) => pipeline(near, connect(port, "127.0.0.1"), near, () => {}));
  await once(bridge.listen(socket), "listening");
  onTestFinished(() => void bridge.close());

  const plan = {
    port,
    socket,
    stash: own,
    // Agents read fixed paths, whatever HOME says.
    hidden: ["/home", "/root", homedir(), "/etc/claude-code"],
    kept: [REPOSITORY, installed, dirname(process.execPath), home],
    args: [BIN, agent, ...options.args],
  };
  const inside = [process.execPath, join(import.meta.dirname, "inside.js"), JSON.stringify(plan)];
  const namespaces = ["--net", "--mount", ...(process.getuid?.() === 0 ? [] : ["--map-root-user"])];
  const PATH = `${installed}:${dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin:/sbin`;
  const child = spawn("unshare", [...namespaces, ...inside], {
    cwd: home,
    env: { HOME: home, TMPDIR: home, PATH, SHELL: "/bin/bash", ...OFFLINE },
    stdio: ["ignore", "pipe", "pipe"],
  });
  onTestFinished(() => void child.kill());
  const [out, err] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  return { code: child.exitCode, output: out + err, home };
}
