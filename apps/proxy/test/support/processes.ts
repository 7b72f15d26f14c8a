import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { devNull, tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const PROXY = fileURLToPath(new URL("../../dist/bin.js", import.meta.url));
export const SERVER = ["valkey-server", "redis-server"].find(
  (name) => spawnSync(name, ["--version"]).status === 0,
);
export const isSkipped = !SERVER && !process.env.REQUIRE_TEST_TOOLS;
if (isSkipped) {
  process.stderr.write(
    "SKIPPED: the tests of a shared store need valkey-server or redis-server on PATH.\n",
  );
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export function launch(command, args, env = {}) {
  const child = spawn(command, args, {
    cwd: tmpdir(),
    env: { PATH: process.env.PATH, CALLWARD_CONFIG: devNull, ...env },
    stdio: "ignore",
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return {
    signal: (name) => child.kill(name),
    kill: () => child.kill("SIGKILL") && once(child, "exit"),
  };
}
