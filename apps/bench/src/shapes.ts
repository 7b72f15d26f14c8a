// Traffic whose cost could grow faster than its size. Each shape is measured beside ten times itself.
import { on, once } from "node:events";
import { setImmediate as tick } from "node:timers/promises";
import {
  execCommand,
  functionTool,
  type Item,
  outputFor,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import { WebSocket } from "ws";
import type { Backend } from "./backend.js";
import { printTable } from "./report.js";
import { startTarget, type Target } from "./targets.js";
import { cpuWatch, residentMb } from "./usage.js";

interface Traffic {
  readonly fields?: object;
  readonly items?: readonly Item[];
  readonly blankLines?: number;
  readonly zstdFrames?: number;
}

type Cost = [cpu: string, mb: string];

const RUNS = 3;
const QUEUE_LIMIT = 128;

const range = <Value>(length: number, make: (at: number) => Value): Value[] =>
  Array.from({ length }, (_, at) => make(at));
const objectOf = (properties: object, more = {}): object => ({
  type: "object",
  properties,
  ...more,
});
const callTo = (name: string, input: object, at = 0): Item => ({
  type: "function_call",
  id: `fc_${at}`,
  call_id: `call_${at}`,
  status: "completed",
  name,
  arguments: JSON.stringify(input),
});
const history = (calls: number, bytes: number): Item[] =>
  range(calls, (at) => callTo("read", { at }, at)).flatMap((call) => [
    call,
    outputFor(call, "x".repeat(bytes)),
  ]);

const SHAPES: readonly [name: string, size: number, make: (size: number) => Traffic][] = [
  ["history, in calls", 1000, (n) => ({ fields: { input: history(n, 600) } })],
  ["dense JSON, in objects", 40_000, (n) => ({ fields: { input: range(n, () => ({})) } })],
  [
    "tools with references",
    200,
    (n) => {
      const $defs = { big: { enum: range(100, String) } };
      const parameters = objectOf(
        { a: { $ref: "#/$defs/big" }, b: { $ref: "#/$defs/big" } },
        { $defs },
      );
      return { fields: { tools: range(n, (at) => functionTool(`t${at}`, { parameters })) } };
    },
  ],
  [
    "required names in a root union",
    10_000,
    (n) => {
      const anyOf = range(2, () => ({ type: "object", required: range(n, (at) => `p${at}`) }));
      return { fields: { tools: [functionTool("t", { parameters: { anyOf } })] } };
    },
  ],
  [
    "numbers sent as strings",
    1000,
    (n) => {
      const items = { anyOf: range(n, (at) => ({ type: "integer", const: at })) };
      const parameters = objectOf({ a: { type: "array", items } });
      const tools = [functionTool("t", { parameters })];
      return { fields: { tools }, items: [callTo("t", { a: range(n, String) })] };
    },
  ],
  [
    "tool searches, each with a garbled call",
    200,
    (n) => ({
      items: range(n, (at) => [
        {
          type: "tool_search_output",
          id: `tso_${at}`,
          execution: "server",
          tools: [functionTool(`t${at}`)],
        },
        callTo(`T${at}`, {}, at),
      ]).flat(),
    }),
  ],
  [
    "calls in a background stream",
    200,
    (n) => ({
      fields: { background: true, store: true },
      items: range(n, (at) => execCommand(`echo ${at}`)),
    }),
  ],
  ["blank lines behind a call", 20_000, (n) => ({ items: [execCommand("ls")], blankLines: n })],
  ["tiny zstd frames with 32 MiB windows", 10_000, (n) => ({ zstdFrames: n })],
];

const bodyOf = (fields?: object): Buffer =>
  Buffer.from(JSON.stringify({ model: "m", input: "Go on.", stream: true, ...fields }));

/** A frame with a 32 MiB window and one raw block. */
function zstdFrame(bytes: Buffer): Buffer {
  const head = Buffer.from("28b52ffd0078000000", "hex");
  head.writeUIntLE((bytes.length << 3) | 1, 6, 3);
  return Buffer.concat([head, bytes]);
}

function stage(backend: Backend, { items = [], blankLines = 0 }: Traffic): void {
  const frames = streamEvents(items, { deltaLength: 1e9 }).map((event) => toSse([event]));
  const firstItem = frames.findIndex((frame) => frame.includes("output_item.added"));
  if (blankLines > 0) frames.splice(firstItem + 1, 0, "\n".repeat(blankLines));
  backend.answerWith(frames, [], async (send) => {
    for (const at of frames.keys()) await tick(send(at));
  });
}

/** A refusal is cheap, so it must not pass for a measurement. */
async function exchange({ port }: Target, body: Buffer, encoding = "identity"): Promise<void> {
  const answer = await fetch(`http://127.0.0.1:${port}/v1/responses`, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "content-encoding": encoding,
      "thread-id": "thread",
    },
    body,
  });
  const text = await answer.text();
  if (!text.includes("response.completed")) throw new Error(`Not served: ${text.slice(-300)}`);
}

async function measure(backend: Backend, traffic: Traffic): Promise<Cost> {
  const target = await startTarget("callward xai", backend.port);
  stage(backend, {});
  await exchange(target, bodyOf());
  stage(backend, traffic);
  const { fields, zstdFrames } = traffic;
  const encoding = zstdFrames ? "zstd" : "identity";
  const body = zstdFrames
    ? Buffer.concat([bodyOf(fields), ...range(zstdFrames, () => Buffer.from(" "))].map(zstdFrame))
    : bodyOf(fields);
  const idle = residentMb(target.pid, "peak");
  await exchange(target, body, encoding);
  const added = residentMb(target.pid, "peak") - idle;
  const cpu = cpuWatch(target.pid);
  for (let run = 0; run < RUNS; run++) await exchange(target, body, encoding);
  const spent = cpu() / RUNS;
  target.stop();
  return [spent.toFixed(0), added.toFixed(0)];
}

/** Requests on one WebSocket that the backend never answers. Those past the limit are refused. */
async function measureQueue(backend: Backend, requests: number): Promise<Cost> {
  const target = await startTarget("callward", backend.port);
  stage(backend, {});
  await exchange(target, bodyOf());
  backend.answerWith([], [], async () => {});
  const socket = new WebSocket(`ws://127.0.0.1:${target.port}/v1/responses`);
  await once(socket, "open");
  const idle = residentMb(target.pid, "peak");
  const cpu = cpuWatch(target.pid);
  const message = bodyOf({ type: "response.create", input: history(5, 600) });
  for (let sent = 0; sent < requests; sent++) socket.send(message, { binary: false });
  let refused = 0;
  for await (const [error] of on(socket, "message", { close: ["close"] })) {
    if (!String(error).includes("callward_queue_limit")) throw new Error(String(error));
    if (++refused === requests - QUEUE_LIMIT) break;
  }
  if (refused < requests - QUEUE_LIMIT) throw new Error("The WebSocket closed.");
  const cost: Cost = [cpu().toFixed(0), (residentMb(target.pid, "peak") - idle).toFixed(0)];
  socket.terminate();
  target.stop();
  return cost;
}

/** Requests just within the default `limits.body` and `limits.values`. */
const LARGEST: readonly [string, () => Item[]][] = [
  ["130 MB in 20,000 items", () => history(10_000, 12_800)],
  ["970,000 values in 160,000 items", () => history(80_000, 1)],
];

async function worstDelay(backend: Backend, large: Buffer): Promise<Record<string, string>> {
  const target = await startTarget("callward", backend.port);
  stage(backend, {});
  await exchange(target, bodyOf());
  const delays: number[] = [];
  const state = { isServed: false };
  async function smallTurns(): Promise<void> {
    while (!state.isServed) {
      const start = performance.now();
      await exchange(target, bodyOf());
      delays.push(performance.now() - start);
    }
  }
  await Promise.all([exchange(target, large).finally(() => (state.isServed = true)), smallTurns()]);
  target.stop();
  return {
    "small turns served": `${delays.length}`,
    "worst delay, ms": Math.max(...delays).toFixed(0),
  };
}

export async function benchShapes(backend: Backend): Promise<void> {
  const rows: Record<string, string>[] = [];
  async function addRow(
    shape: string,
    size: number,
    costOf: (size: number) => Promise<Cost>,
  ): Promise<void> {
    const [cpu, mb] = await costOf(size);
    const [cpu10, mb10] = await costOf(10 * size);
    rows.push({
      shape,
      size: size.toLocaleString("en"),
      "CPU ms": cpu,
      "at 10×": cpu10,
      "added peak MB": mb,
      "MB at 10×": mb10,
    });
  }
  for (const [shape, size, make] of SHAPES) {
    await addRow(shape, size, (n) => measure(backend, make(n)));
  }
  await addRow("requests queued on a WebSocket", 1000, (n) => measureQueue(backend, n));
  printTable("Costly shapes", rows);

  const delays: Record<string, string>[] = [];
  for (const [request, make] of LARGEST) {
    delays.push({ request, ...(await worstDelay(backend, bodyOf({ input: make() }))) });
  }
  printTable("Small turns beside the largest request", delays);
}
