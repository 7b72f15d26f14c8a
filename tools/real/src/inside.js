// Runs in the namespaces that sandbox.ts makes: covers the homes, brings the server in, and starts callward.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

/** @type {unknown} */
const plan = JSON.parse(process.argv[2]);
const { port, socket, stash, hidden, kept, args } =
  /** @type {{ port: number, socket: string, stash: string } & Record<"hidden" | "kept" | "args", string[]>} */ (
    plan
  );

function bind(from, to) {
  mkdirSync(to, { recursive: true });
  execFileSync("mount", ["-n", "--rbind", from, to]);
}

execFileSync("ip", ["link", "set", "lo", "up"]);
kept.forEach((folder, at) => bind(folder, `${stash}/${at}`));
for (const folder of hidden) {
  if (existsSync(folder)) execFileSync("mount", ["-n", "-t", "tmpfs", "none", folder]);
}
kept.forEach((folder, at) => bind(`${stash}/${at}`, folder));

const bridge = createServer((near) => pipeline(near, connect(socket), near, () => {}));
await once(bridge.listen(port, "127.0.0.1"), "listening");
const child = spawn(process.execPath, args, { stdio: "inherit" });
process.on("SIGTERM", () => child.kill());
child.on("exit", (code) => process.exit(code ?? 1));
