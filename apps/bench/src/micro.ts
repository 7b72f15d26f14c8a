import { createGuard } from "@callward/core";
import { createMemoryStore, guardHttp } from "@callward/exchange";
import {
  assistantMessage,
  execCommand,
  parallelCall,
  replayOf,
  type StreamEvent,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import { createFrameSplitter } from "@callward/sse";
import { createParser } from "eventsource-parser";
import { printTable } from "./report.js";
import { timeOf } from "./statistics.js";
import { eventsOf, requestOf, SMALL, TENFOLD, TYPICAL } from "./workloads.js";

const RUNS = 100;

const nanoseconds = (ms: number, count: number): string => ((1e6 * ms) / count).toFixed(0);

export async function benchMicro(): Promise<void> {
  await benchFrames();
  await benchCore();
  await benchStoreTraffic();
}

async function benchFrames(): Promise<void> {
  const frames = eventsOf(TENFOLD).map((event) => Buffer.from(toSse([event])));
  const whole = Buffer.concat(frames);
  const large = Array.from({ length: Math.ceil(whole.length / 16_384) }, (_, at) =>
    whole.subarray(at * 16_384, (at + 1) * 16_384),
  );
  const time = async (count: () => number): Promise<string> => {
    if (count() !== frames.length) throw new Error("A parser lost frames.");
    return nanoseconds(await timeOf(RUNS, count), frames.length);
  };
  const rows: Record<string, string>[] = [];
  for (const [name, chunks] of [
    ["one frame each", frames],
    ["16 KiB", large],
  ] as const) {
    rows.push({
      chunks: name,
      "@callward/sse": await time(() => split(chunks, false)),
      "with each frame's data read": await time(() => split(chunks, true)),
      "eventsource-parser": await time(() => parse(chunks)),
    });
  }
  printTable("Frame splitting, in ns a frame", rows);
}

function split(chunks: readonly Buffer[], readsData: boolean): number {
  const splitter = createFrameSplitter();
  let count = 0;
  for (const chunk of chunks) {
    for (const frame of splitter.push(chunk)) if (!readsData || frame.data) count++;
  }
  return count;
}

function parse(chunks: readonly Buffer[]): number {
  let count = 0;
  const parser = createParser({ onEvent: () => count++ });
  const decoder = new TextDecoder();
  for (const chunk of chunks) parser.feed(decoder.decode(chunk, { stream: true }));
  return count;
}

async function benchCore(): Promise<void> {
  const push = execCommand("git push");
  const faulty = [
    push,
    replayOf(push),
    parallelCall([push, execCommand("ls")]),
    assistantMessage("word".repeat(450)),
  ];
  const cases: [string, string, StreamEvent[]][] = [
    ["healthy", "openai", eventsOf(TYPICAL)],
    ["a replay and a wrapper", "openai", streamEvents(faulty, { deltaLength: 4 })],
    ["healthy", "functions-only", eventsOf(TYPICAL)],
  ];
  const request = requestOf(TYPICAL);
  const rows: Record<string, string>[] = [];
  for (const [stream, profile, events] of cases) {
    const guard = createGuard({ profile });
    const replies = Array.from({ length: 2 * RUNS }, () => guard.open(request).reply);
    const opening = await timeOf(RUNS, () => guard.open(request));
    const pushing = await timeOf(RUNS, () => {
      const reply = replies.pop();
      for (const event of events) reply?.push(event);
    });
    rows.push({
      stream,
      profile,
      "request, µs": (1000 * opening).toFixed(0),
      "event, ns": nanoseconds(pushing, events.length),
    });
  }
  printTable("The core, on a typical turn that is already parsed", rows);
}

/** What the second turn of a thread reads and writes. */
async function benchStoreTraffic(): Promise<void> {
  const rows: Record<string, string>[] = [];
  for (const isStored of [false, true]) {
    const memory = createMemoryStore();
    let traffic = { reads: 0, writes: 0, bytes: 0 };
    const store = {
      async get(key: string) {
        const value = await memory.get(key);
        traffic.reads++;
        traffic.bytes += value?.length ?? 0;
        return value;
      },
      set(key: string, value: string) {
        traffic.writes++;
        traffic.bytes += value.length;
        return memory.set(key, value);
      },
    };
    const context = {
      guard: createGuard(),
      store,
      scope: "",
      header: () => undefined,
      readStored: async () => undefined,
    };
    const body = Buffer.from(JSON.stringify({ ...requestOf(TYPICAL), store: isStored }));
    for (let turn = 0; turn < 2; turn++) {
      traffic = { reads: 0, writes: 0, bytes: 0 };
      const { filter } = await guardHttp(
        {
          route: { kind: "create" },
          body,
          send: async () => ({ status: 200 }),
          readRefusal: async () => "",
        },
        context,
      );
      await filter?.push(Buffer.from(toSse(eventsOf(SMALL))));
      await filter?.end();
    }
    rows.push({
      request: `store: ${isStored}`,
      reads: `${traffic.reads}`,
      writes: `${traffic.writes}`,
      KB: (traffic.bytes / 1000).toFixed(0),
    });
  }
  printTable("Store traffic of a typical turn", rows);
}
