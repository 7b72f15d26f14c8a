import { runInNewContext } from "node:vm";
import { fromSse, readStory, replayedCommand, streamEvents, toSse } from "@callward/fixtures";
import { createRequire } from "node:module";
import { build } from "rolldown";
import { expect, test } from "vitest";

/** Bundles a package for browsers, and loads it where only the language and `globals` exist. */
async function loadInBrowser<Exports>(name: string, globals: object): Promise<Exports> {
  const { output } = await build({
    input: createRequire(import.meta.url).resolve(name),
    platform: "browser",
    // A Node built-in shows as an unresolved import, which is otherwise only a warning.
    onLog: (level, log, next) => next(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log),
    write: false,
    output: { format: "iife", name: "bundle" },
  });
  return runInNewContext(`${output[0].code}; bundle`, { ...globals });
}

const text = { TextEncoder, TextDecoder };
const { request, output, intended } = replayedCommand();
const events = streamEvents(output);
const argumentsIn = (items: typeof output) => items.map((item) => item.arguments);

test("@callward/core guards a stream and compares prefixes", async () => {
  const core = await loadInBrowser<typeof import("@callward/core")>("@callward/core", text);
  const { reply } = core.createGuard({ sideEffects: ["deploy_*"] }).open(request);
  const guarded = events.flatMap((event) => reply.push(event));
  expect(argumentsIn(readStory(structuredClone(guarded)))).toEqual(argumentsIn(intended));
  expect(core.compareCachePrefix(request, { ...request, tools: [] }).holds).toBe(false);
});

test("@callward/sse splits a stream", async () => {
  const sse = await loadInBrowser<typeof import("@callward/sse")>("@callward/sse", text);
  const frames = sse.createFrameSplitter().push(new TextEncoder().encode(toSse(events)));
  expect(frames.map(({ data }) => JSON.parse(data!))).toEqual(events);
});

test("@callward/chat decodes an answer, and encodes it as history", async () => {
  const chat = await loadInBrowser<typeof import("@callward/chat")>("@callward/chat", {
    ...text,
    crypto,
  });
  const message = { role: "assistant", content: "Hello.", reasoning_content: "A greeting." };
  const { output: input } = chat.decodeResponse({ choices: [{ message, finish_reason: "stop" }] });
  expect(chat.encodeRequest({ model: "m", input }).messages).toEqual([message]);
});

test("@callward/fetch guards an exchange", async () => {
  const web = {
    URL,
    URLSearchParams,
    Headers,
    Request,
    Response,
    ReadableStream,
    AbortController,
    crypto,
  };
  const { guardedFetch } = await loadInBrowser<typeof import("@callward/fetch")>(
    "@callward/fetch",
    { ...text, ...web, performance, setTimeout, clearTimeout, setInterval, clearInterval },
  );
  const storeErrors: unknown[] = [];
  const send = guardedFetch({
    fetch: async () => new Response(toSse(events)),
    onStoreError: (error) => storeErrors.push(error),
  });
  const init = { method: "POST", body: JSON.stringify(request) };
  const answer = await send("http://127.0.0.1/v1/responses", init);
  expect(argumentsIn(readStory(fromSse(await answer.text())))).toEqual(argumentsIn(intended));
  expect(storeErrors).toEqual([]);
});
