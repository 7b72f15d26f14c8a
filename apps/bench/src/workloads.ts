import { execFileSync, spawnSync } from "node:child_process";
import {
  assistantMessage,
  classicRequest,
  codexTools,
  execCommand,
  functionTool,
  type Item,
  namespaceTool,
  outputFor,
  reasoning,
  type StreamEvent,
  streamEvents,
  userMessage,
} from "@callward/fixtures";
import type { Sending } from "./clients.js";

/** The size of a turn: about this many request bytes, and this many events in its reply. */
export interface Size {
  readonly bytes: number;
  readonly events: number;
}

export const SMALL: Size = { bytes: 2000, events: 20 };
export const TYPICAL: Size = { bytes: 300_000, events: 500 };
export const TENFOLD: Size = { bytes: 3_000_000, events: 5000 };

export const DELTA_LENGTH = 4;

/** Source code as tools print it: with quotes, line breaks, and a few characters beyond Latin-1. */
function listing(length: number, seed: number): string {
  let text = "";
  for (let line = 0; text.length < length; line++) {
    const comment = line % 50 === 0 ? " // ✓ checked" : "";
    text += `export const item${(seed * 131 + line * 17) % 1000} = load("data/${line}.json");${comment}\n`;
  }
  return text.slice(0, length);
}

/** A Codex request, with a thread id and a cache key so that the cache is watched. */
export function requestOf({ bytes }: Size): Record<string, unknown> {
  const members = Array.from({ length: 20 }, (_, at) =>
    functionTool(`lookup_${at}`, { description: listing(500, at) }),
  );
  const tools =
    bytes > 10_000
      ? [...codexTools(), namespaceTool("mcp__docs", members)]
      : codexTools().slice(0, 1);
  const history: Item[] = [userMessage("Make the tests pass.")];
  const fields = { tools, prompt_cache_key: "thread", client_metadata: { thread_id: "thread" } };
  for (let size = JSON.stringify(classicRequest(history, fields)).length; size < bytes - 1000; ) {
    const call = execCommand(`cat src/file${history.length}.ts`);
    const step = [call, outputFor(call, listing(300 + ((history.length * 613) % 3000), size))];
    history.push(...step);
    size += JSON.stringify(step).length;
  }
  return classicRequest(history, fields);
}

/** A healthy reply: mostly text deltas, then two calls if there is room for them. */
export function eventsOf({ events }: Size): StreamEvent[] {
  const calls =
    events > 100 ? [execCommand("npm test -- --run"), execCommand("git status --short")] : [];
  const stream = (deltas: number): StreamEvent[] =>
    streamEvents([reasoning(), assistantMessage("word".repeat(deltas)), ...calls], {
      deltaLength: DELTA_LENGTH,
    });
  return stream(Math.max(1, events - stream(1).length + 1));
}

/** How many turns a thread grows for, before it goes back to its start. */
const THREAD_TURNS = 20;

/** Gives the next request of one thread each time: the last one, and a call with its output. */
export function growingThread(first: Buffer, isZstd: boolean): (turn: number) => Sending {
  const request = JSON.parse(first.toString()) as { input: Item[] };
  const headers = { "thread-id": "thread", ...(isZstd && { "content-encoding": "zstd" }) };
  const bodies = Array.from({ length: THREAD_TURNS }, (_, turn) => {
    const call = execCommand(`cat src/new${turn}.ts`);
    request.input.push(call, outputFor(call, listing(first.length / 500, turn)));
    const body = Buffer.from(JSON.stringify(request));
    return isZstd ? zstdOf(body) : body;
  });
  return (turn) => ({ body: bodies[turn % THREAD_TURNS] ?? first, headers });
}

/** The same request from a thread of its own, of which the proxy knows nothing. */
export const newThread = (body: Buffer, thread: number): Sending => ({
  body: Buffer.from(body.toString("latin1").replaceAll('"thread"', `"thread-${thread}"`), "latin1"),
  headers: { "thread-id": `thread-${thread}` },
});

/** Node 20 cannot compress to zstd. */
export const hasZstd = (): boolean => spawnSync("zstd", ["--version"]).status === 0;

function zstdOf(plain: Buffer): Buffer {
  return execFileSync("zstd", ["-3", "--no-check", "-c"], { input: plain });
}
