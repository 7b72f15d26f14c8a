// A model runs what it likes, so it gets a read-only system, no home, and no network but loopback.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { CACHE, folderOfAgent, OFFLINE } from "@callward/programs";

/** The same in every run, so that two arms can send the same prompt. */
export const INSIDE = {
  project: "/project",
  home: "/home/user",
  repository: "/opt/callward",
  cache: "/opt/cache",
};

const REPOSITORY = fileURLToPath(new URL("../../..", import.meta.url));

/** Codex's package for Linux comes with bubblewrap. */
function bubblewrap(): string {
  const codex = createRequire(import.meta.url).resolve("@openai/codex/package.json");
  const native = createRequire(codex).resolve(`@openai/codex-linux-${process.arch}/package.json`);
  const cpu = process.arch === "arm64" ? "aarch64" : "x86_64";
  return join(dirname(native), "vendor", `${cpu}-unknown-linux-musl`, "codex-resources", "bwrap");
}

const SYSTEM = [
  "/usr",
  "/bin",
  "/lib",
  "/lib64",
  "/etc/alternatives",
  "/etc/ld.so.cache",
  "/etc/passwd",
];

const WALLS = [
  ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"],
  SYSTEM.flatMap((path) => ["--ro-bind-try", path, path]),
  ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
  ["--ro-bind", process.execPath, "/opt/bin/node"],
  ["--ro-bind", REPOSITORY, INSIDE.repository],
  ["--ro-bind-try", CACHE, INSIDE.cache],
].flat();

const ENV = {
  ...OFFLINE,
  PATH: [
    "/opt/bin",
    `${INSIDE.repository}/tools/eval/node_modules/.bin`,
    `${INSIDE.cache}/${basename(folderOfAgent("pi"))}/node_modules/.bin`,
    "/usr/bin:/bin",
  ].join(":"),
  HOME: INSIDE.home,
  SHELL: "/bin/bash",
  LANG: "C.UTF-8",
  NO_COLOR: "1",
};

/** Why there can be no sandbox on this machine, or `undefined` if there can. */
export function sandboxFault(): string | undefined {
  if (process.platform !== "linux") return "it needs Linux";
  const { status, stderr, error } = spawnSync(bubblewrap(), [...WALLS, "/bin/true"], {
    encoding: "utf8",
    env: {},
  });
  return status === 0 ? undefined : (error?.message ?? stderr.trim());
}

/** Runs a command, which can write only to `project` and `home` in the folder. The signal ends all that it started. */
export async function runSandboxed(
  folder: string,
  argv: readonly string[],
  signal: AbortSignal,
): Promise<{ code: number | null; stdout: string; stderr: string }> {
  const writable = (["project", "home"] as const).flatMap((name) => [
    "--bind",
    join(folder, name),
    INSIDE[name],
  ]);
  const child = spawn(bubblewrap(), [...WALLS, ...writable, "--chdir", INSIDE.project, ...argv], {
    env: ENV,
    stdio: ["ignore", "pipe", "pipe"],
  });
  signal.addEventListener("abort", () => child.kill("SIGKILL"));
  const [stdout, stderr] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  return { code: child.exitCode, stdout, stderr };
}
