import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Checkout, THIS_CHECKOUT } from "./checkouts.js";

export type TargetName =
  | "bare pipe"
  | "callward"
  | "callward functions-only"
  | "callward chat-completions"
  | "callward xai"
  | "nginx"
  | "codex proxy";

/** A proxy in a process of its own. */
export interface Target {
  readonly name: TargetName;
  /** The name, and the checkout if it is another one. */
  readonly label: string;
  readonly port: number;
  readonly pid: number;
  /** What a collection leaves. The target must have been started with `isProbed`. */
  liveMemory(): Promise<NodeJS.MemoryUsage>;
  stop(): void;
}

interface Options {
  readonly checkout?: Checkout;
  readonly isProbed?: boolean;
}

interface Launch {
  readonly command: readonly string[];
  readonly env?: Record<string, string>;
}

const PROBE = ["--expose-gc", "--import", new URL("heap-probe.js", import.meta.url).href];
const BARE_PIPE = fileURLToPath(new URL("bare-pipe.js", import.meta.url));
const CODEX = createRequire(import.meta.url).resolve("@openai/codex/bin/codex.js");
const START_ATTEMPTS = 400;

/** What callward is compared with. Neither inspects anything. */
export function baselines(): TargetName[] {
  if (spawnSync("nginx", ["-v"]).status === 0) return ["bare pipe", "nginx"];
  console.error("nginx is not installed, and is left out.");
  return ["bare pipe"];
}

function launchOf(
  name: TargetName,
  port: number,
  upstreamPort: number,
  folder: string,
  { checkout = THIS_CHECKOUT, isProbed }: Options,
): Launch {
  const node = process.execPath;
  const upstream = `http://127.0.0.1:${upstreamPort}/v1`;
  if (name === "bare pipe") return { command: [node, BARE_PIPE, `${port}`, `${upstreamPort}`] };
  if (name === "codex proxy") {
    return {
      command: [
        node,
        CODEX,
        "responses-api-proxy",
        "--port",
        `${port}`,
        "--upstream-url",
        `${upstream}/responses`,
      ],
    };
  }
  if (name === "nginx") {
    writeFileSync(join(folder, "nginx.conf"), nginxConfig(port, upstreamPort));
    return { command: ["nginx", "-p", folder, "-e", "stderr", "-c", "nginx.conf"] };
  }
  const CALLWARD_PROFILE = name.split(" ")[1] ?? "openai";
  return {
    command: [node, ...(isProbed ? PROBE : []), checkout.proxy],
    env: { CALLWARD_PORT: `${port}`, CALLWARD_UPSTREAM: upstream, CALLWARD_PROFILE },
  };
}

const nginxConfig = (port: number, upstreamPort: number): string => `
daemon off; master_process off; pid nginx.pid;
events { worker_connections 8192; }
http {
  access_log off; client_max_body_size 0; keepalive_timeout 600;
  ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path .;`).join(" ")}
  map $http_upgrade $hop { default upgrade; "" ""; }
  upstream backend { server 127.0.0.1:${upstreamPort}; keepalive 16; }
  server {
    listen 127.0.0.1:${port};
    location / {
      proxy_pass http://backend; proxy_http_version 1.1; proxy_buffering off; proxy_request_buffering off;
      proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $hop;
    }
  }
}`;

export async function startTarget(
  name: TargetName,
  upstreamPort: number,
  options: Options = {},
): Promise<Target> {
  const { checkout = THIS_CHECKOUT, isProbed } = options;
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), "callward-bench-"));
  const {
    command: [program = "", ...args],
    env,
  } = launchOf(name, port, upstreamPort, folder, options);
  const child = spawn(program, args, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, ...env },
    stdio: ["pipe", "ignore", "ignore", isProbed ? "ipc" : "ignore"],
    detached: true,
  });
  // Codex's proxy reads its key from standard input.
  child.stdin?.on("error", () => {}).end("bench\n");
  const { pid } = child;
  if (pid === undefined) throw new Error(`${name} did not start.`);
  function stop(): void {
    process.off("exit", stop);
    if (child.exitCode === null) process.kill(-Number(pid), "SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  }
  process.on("exit", stop);

  for (let attempt = 0; !(await accepts(port)); attempt++) {
    if (child.exitCode !== null || attempt === START_ATTEMPTS) {
      throw new Error(`${name} did not listen.`);
    }
    await sleep(50);
  }
  async function liveMemory(): Promise<NodeJS.MemoryUsage> {
    child.send("measure");
    return ((await once(child, "message")) as [NodeJS.MemoryUsage])[0];
  }
  const label = checkout === THIS_CHECKOUT ? name : `${name} (${checkout.label})`;
  return { name, label, port, pid, liveMemory, stop };
}

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function accepts(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
