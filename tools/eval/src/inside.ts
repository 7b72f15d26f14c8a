// The first process in the sandbox. It gives the gateway's socket a port, and starts the proxy and the agent.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

export interface Job {
  readonly socket: string;
  readonly port: number;
  readonly proxy?: { readonly argv: readonly string[]; readonly readyAt: string };
  readonly agent: readonly string[];
}

const { socket, port, proxy, agent } = JSON.parse(process.argv[2] ?? "") as Job;

const bridge = createServer((client) => pipeline(client, connect(socket), client, () => {}));
await once(bridge.listen(port, "127.0.0.1"), "listening");

if (proxy) {
  const [program = "", ...args] = proxy.argv;
  const child = spawn(program, args, { stdio: ["ignore", 2, 2] });
  while (!(await fetch(proxy.readyAt).catch(() => undefined))) {
    if (child.exitCode !== null) throw new Error(`${program} did not start.`);
    await sleep(100);
  }
}

const [program = "", ...args] = agent;
const [code] = (await once(spawn(program, args, { stdio: "inherit" }), "exit")) as [number | null];
process.exit(code ?? 1);
