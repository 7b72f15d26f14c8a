import { gzipSync } from "node:zlib";
import {
  assistantMessage,
  fromSse,
  functionTool,
  namespaceTool,
  request,
  response,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import { expect, onTestFinished, test, vi } from "vitest";
import { guardedFetch } from "../src/index.js";
import { askToPush, post, push, replayedPush, startUpstream } from "./support.js";

const BASE = "http://127.0.0.1/v1";
const streamed = askToPush({ stream: true });
const bytes = (text: string) => new TextEncoder().encode(text);

test.each([
  ["POST", "/embeddings"],
  ["GET", "/models?next=/responses"],
  ["DELETE", "/responses/resp_1"],
  ["GET", "/responses/resp_1/input_items"],
])("passes %s %s to the inner fetch as it is", async (method, path) => {
  const answer = new Response("untouched");
  const inner = vi.fn<typeof fetch>(async () => answer);
  const init = { method };
  expect(await guardedFetch({ fetch: inner })(BASE + path, init)).toBe(answer);
  expect(inner.mock.calls[0]?.[0]).toBe(BASE + path);
  expect(inner.mock.calls[0]?.[1]).toBe(init);
});

test.each([
  { kind: "JSON", text: JSON.stringify(response([push]), null, 3) },
  { kind: "an event stream", text: `: hello\n\n${toSse(streamEvents([push]))}` },
])("leaves healthy traffic byte for byte in $kind", async ({ text }) => {
  const headers = { "x-request-id": "req_1" };
  const upstream = await startUpstream({ script: [{ chunks: [text], headers }] });
  const body = '{ "model": "m", "input": "h\\u0069", "seed": 9007199254740993 }';
  const onFinding = vi.fn();

  const answer = await post(guardedFetch({ onFinding }), upstream.url, {}, { body });
  expect(await answer.text()).toBe(text);
  expect(answer.headers.get("x-request-id")).toBe("req_1");
  expect(answer.url).toBe(`${upstream.url}/responses`);
  expect(Buffer.from(upstream.requests[0]!.raw).toString()).toBe(body);
  expect(onFinding).not.toHaveBeenCalled();
});

const grouped = JSON.stringify(request({ tools: [namespaceTool("a", [functionTool("b")])] }));

test.each<[string, (url: string) => Parameters<typeof fetch>]>([
  ["a Request", (url) => [new Request(url, { method: "POST", body: grouped })]],
  ["a URL with a query", (url) => [new URL(`${url}?v=1`), { method: "post", body: grouped }]],
  [
    "a streamed body",
    (url) => [url, { method: "POST", body: new Blob([grouped]).stream(), duplex: "half" }],
  ],
  [
    "a compressed body",
    (url) => [
      url,
      { method: "POST", body: gzipSync(grouped), headers: { "Content-Encoding": "GZIP" } },
    ],
  ],
])("guards both directions given %s", async (_, argumentsFor) => {
  const upstream = await startUpstream({ backend: "functions-only", script: [replayedPush] });
  const onFinding = vi.fn();
  const send = guardedFetch({ profile: "functions-only", onFinding });
  const answer = await send(...argumentsFor(`${upstream.url}/responses`));
  expect((await answer.json()).output).toHaveLength(1);
  expect(onFinding).toHaveBeenCalledWith(expect.objectContaining({ rule: "dedupe" }));
});

test("can take the place of the global fetch", async () => {
  const upstream = await startUpstream({ script: [replayedPush] });
  vi.stubGlobal("fetch", guardedFetch());
  onTestFinished(() => void vi.unstubAllGlobals());
  expect((await (await post(fetch, upstream.url, askToPush())).json()).output).toHaveLength(1);
});

test("reads the upstream only as fast as the client reads", async () => {
  const frames = streamEvents([assistantMessage("word ".repeat(500))]).map((each) => toSse([each]));
  let pulled = 0;
  const source = new ReadableStream(
    { pull: (controller) => controller.enqueue(bytes(frames[pulled++]!)) },
    { highWaterMark: 0 },
  );
  const send = guardedFetch({ fetch: async () => new Response(source) });
  const reader = (await post(send, BASE, streamed)).body!.getReader();

  for (let read = 0; read < 10; read++) {
    await new Promise(setImmediate);
    // The events up to the first output are read ahead, to see whether the response fails.
    expect(pulled).toBeLessThanOrEqual(Math.max(read + 1, 4));
    await reader.read();
  }
});

/** Opens a stream that breaks off while a call is held, and reads what comes before the call. */
async function holdingACall(kind: "stall" | "reset", start: (url: string) => Promise<Response>) {
  const [created, ...rest] = streamEvents([push]);
  const { promise: released, resolve: release } = deferred();
  async function* chunks() {
    yield toSse([created!, rest.find(({ type }) => type === "response.output_item.added")!]);
    await released;
    if (kind === "reset") throw new Error("Drop the connection.");
  }
  const upstream = await startUpstream({ script: [{ chunks: chunks() }] });
  onTestFinished(() => release());
  const reader = (await start(upstream.url)).body!.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toBe(toSse([created!]));
  return { upstream, reader, release };
}

function deferred() {
  let resolve = () => {};
  const promise = new Promise<void>((settle) => (resolve = settle));
  return { promise, resolve };
}

test.each([
  { name: "a plain abort", reason: undefined, isInRequest: false },
  { name: "an abort with its own reason", reason: new Error("Too slow."), isInRequest: false },
  { name: "the abort of a Request", reason: undefined, isInRequest: true },
])("$name ends the upstream request and delivers no held call", async ({ reason, isInRequest }) => {
  const controller = new AbortController();
  const init = { method: "POST", body: JSON.stringify(streamed), signal: controller.signal };
  const send = guardedFetch();
  const { upstream, reader } = await holdingACall("stall", (url) =>
    isInRequest ? send(new Request(`${url}/responses`, init)) : send(`${url}/responses`, init),
  );
  const next = reader.read();
  controller.abort(reason);
  await expect(next).rejects.toBe(controller.signal.reason);
  await expect.poll(upstream.openStreams).toBe(0);
});

test("sends nothing once aborted", async () => {
  const upstream = await startUpstream({});
  const sending = post(guardedFetch(), upstream.url, streamed, { signal: AbortSignal.abort() });
  await expect(sending).rejects.toMatchObject({ name: "AbortError" });
  expect(upstream.requests).toEqual([]);
});

test("cancelling the body ends the upstream request", async () => {
  const { upstream, reader } = await holdingACall("stall", (url) =>
    post(guardedFetch(), url, streamed),
  );
  await reader.cancel();
  await expect.poll(upstream.openStreams).toBe(0);
});

test("passes on what was held when the connection drops, and then fails", async () => {
  const { reader, release } = await holdingACall("reset", (url) =>
    post(guardedFetch(), url, streamed),
  );
  release();
  expect((await reader.read()).value).toContain("response.output_item.added");
  await expect(reader.read()).rejects.toThrow("terminated");
});

test.each([
  { limits: { depth: 2 }, code: "callward_depth_limit", sent: 0 },
  { limits: { held: 100 }, code: "callward_held_limit", sent: 1 },
])("answers 400 with $code, as the proxy does", async ({ limits, code, sent }) => {
  const upstream = await startUpstream({ script: [[push]] });
  const answer = await post(guardedFetch({ limits }), upstream.url, askToPush());
  expect([answer.status, (await answer.json()).error.code]).toEqual([400, code]);
  expect(upstream.requests).toHaveLength(sent);
});

test("ends a stream that is past a limit with response.failed", async () => {
  const fault = { kind: "endless-frame", afterEvents: 1 } as const;
  const upstream = await startUpstream({ script: [{ output: [push], fault }] });
  const answer = await post(guardedFetch({ limits: { event: 10_000 } }), upstream.url, streamed);
  expect(fromSse(await answer.text()).at(-1)?.type).toBe("response.failed");
  await expect.poll(upstream.openStreams).toBe(0);
});

test.each([
  [{ "transfer-encoding": "chunked" }, true],
  [{ connection: "close" }, false],
])("a stream with no terminal event under %j is completed: %s", async (headers, isCompleted) => {
  const events = streamEvents([assistantMessage("I will run the tests.")]).slice(0, -1);
  const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  const send = guardedFetch({
    profile: "llama.cpp",
    fetch: async () => new Response(body, { headers }),
  });
  const text = await (await post(send, "http://127.0.0.1/v1", askToPush({ stream: true }))).text();
  expect(text.includes("response.completed")).toBe(isCompleted);
});
