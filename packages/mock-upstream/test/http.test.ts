import { gzipSync } from "node:zlib";
import {
  assistantMessage,
  execCommand,
  fromSse,
  outputFor,
  readStory,
  reasoning,
  request,
  userMessage,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { start } from "./support.js";

const call = execCommand("ls");

describe("the script", () => {
  test("plays its turns on JSON and SSE, then signs off", async () => {
    const mock = await start({
      script: [[call], async (_, turn) => [assistantMessage(`${turn}`)]],
    });
    expect((await mock.create()).output).toMatchObject([call]);
    expect(readStory(await mock.stream())).toMatchObject([assistantMessage("1")]);
    expect((await mock.create()).output).toMatchObject([assistantMessage("Done.")]);
    expect(mock.turns.map(({ transport }) => transport)).toEqual(["json", "sse", "json"]);
  });

  test("sets the status, cached tokens and headers", async () => {
    const turn = {
      output: [],
      status: "incomplete",
      cachedTokens: 9,
      headers: { a: "1" },
    } as const;
    const reply = await (await start({ script: [turn], headers: { b: "2" } })).post();
    expect(Object.fromEntries(reply.headers)).toMatchObject({ a: "1", b: "2" });
    expect(await reply.json()).toMatchObject({
      status: "incomplete",
      usage: { input_tokens_details: { cached_tokens: 9 } },
    });
  });

  test("that throws is reported", async () => {
    const mock = await start({ script: () => Promise.reject(new Error("no such tool")) });
    expect((await mock.post()).status).toBe(400);
    expect(mock.refusals[0]?.message).toContain("no such tool");
  });

  test.each([false, true])("repeats a call_id only on request: %s", async (reuseCallIds) => {
    const mock = await start({ script: [[call]], reuseCallIds });
    const { output } = await mock.create({ input: [call, outputFor(call)] });
    expect(output[0]?.call_id === call.call_id).toBe(reuseCallIds);
  });
});

describe("request bodies", () => {
  const plain = Buffer.from(JSON.stringify(request()));
  // Node 20 cannot write zstd, so this is a frame of one uncompressed block.
  const zstd = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, plain.length, 0, 0, 0, ...plain]);
  zstd.writeUIntLE(plain.length * 8 + 1, 6, 3);

  test.each([
    ["gzip", gzipSync(plain), 200],
    ["zstd", zstd, 200],
    ["gzip", plain, 400],
    ["identity", Buffer.from("{"), 400],
    ["identity", Buffer.from('{"model":"m","input":[null]}'), 400],
    ["br", plain, 415],
  ])("%s (case %#)", async (encoding, body, status) => {
    const mock = await start();
    const init = { method: "POST", body, headers: { "content-encoding": encoding } };
    expect((await fetch(`${mock.origin}/backend-api/codex/responses`, init)).status).toBe(status);
    expect(mock.requests[0]?.raw).toEqual(body);
  });

  test("need the key, if there is one", async () => {
    const mock = await start({ apiKey: "k" });
    expect((await mock.post()).status).toBe(401);
    expect((await fetch(`${mock.url}/models`, { headers: { authorization: "Bearer k" } })).ok).toBe(
      true,
    );
  });
});

describe("state", () => {
  test.each([{ previous_response_id: "resp_1" }, { conversation: { id: "c" } }])(
    "%j remembers a call",
    async (link) => {
      const mock = await start({ script: [[call]] });
      await mock.create({ conversation: "c", input: "hi" });
      expect(await (await mock.post(link)).json()).toEqual({
        error: {
          message: `No tool output found for function call ${call.call_id}.`,
          type: "invalid_request_error",
          param: "input",
          code: null,
        },
      });
      await mock.create({ ...link, input: [outputFor(call)] });
      expect(mock.turns[1]?.context).toMatchObject([userMessage("hi"), call, outputFor(call)]);
    },
  );

  test("store: false leaves nothing behind", async () => {
    const mock = await start();
    const { id, output } = await mock.create({ store: false });
    expect((await mock.get(`/responses/${id}`)).status).toBe(404);
    expect((await mock.post({ previous_response_id: id })).status).toBe(400);
    expect(
      (await mock.post({ input: [{ type: "item_reference", id: output[0]?.id }] })).status,
    ).toBe(404);
  });

  test("a referenced item needs the reasoning that led to it", async () => {
    const mock = await start({ script: [[reasoning(), assistantMessage("a")]] });
    const { output } = await mock.create();
    const input = output.map(({ id }) => ({ type: "item_reference", id }));
    await mock.post({ input });
    await mock.post({ input: input.slice(1) });
    expect(mock.turns[1]?.context).toEqual(output);
    expect(mock.refusals).toMatchObject([
      { message: expect.stringContaining("required 'reasoning' item") },
    ]);
  });

  test("a background response is read later, whole or as a resumed stream", async () => {
    const mock = await start({ script: [[call]] });
    const { id, status, output } = await mock.create({ background: true });
    expect([status, output]).toEqual(["queued", []]);
    expect(await (await mock.get(`/responses/${id}`)).json()).toMatchObject({ output: [call] });
    const resumed = fromSse(
      await (await mock.get(`/responses/${id}?stream=true&starting_after=1`)).text(),
    );
    expect(resumed[0]?.sequence_number).toBe(2);
    expect(readStory(resumed)).toMatchObject([call]);
  });

  test("a conversation's items come in pages", async () => {
    const mock = await start({ script: [[call]] });
    const { output } = await mock.create({ conversation: "c", input: "hi" });
    const list = async (query: string) =>
      (await mock.get(`/conversations/c/items?${query}`)).json();
    expect(await list("order=desc&limit=1")).toMatchObject({ data: [call], has_more: true });
    expect(await list(`after=${output[0]?.id}`)).toMatchObject({
      data: [userMessage("hi")],
      has_more: false,
    });
    expect(await list("order=asc")).toMatchObject({ data: [userMessage("hi"), call] });
  });

  test.each([
    ["compact", "response.compaction"],
    ["input_tokens", "response.input_tokens"],
  ])("/responses/%s is as strict, and uses no turn", async (path, object) => {
    const mock = await start();
    expect(await (await mock.post({}, `/responses/${path}`)).json()).toMatchObject({ object });
    expect((await mock.post({ input: [call] }, `/responses/${path}`)).status).toBe(400);
    expect(mock.turns).toEqual([]);
  });
});

describe("faults", () => {
  test("a raw reply goes out as given", async () => {
    const mock = await start({
      script: [{ status: 429, headers: { "retry-after": "1" }, chunks: ["slow ", "down"] }],
    });
    const reply = await mock.post();
    expect([reply.status, reply.headers.get("retry-after"), await reply.text()]).toEqual([
      429,
      "1",
      "slow down",
    ]);
  });

  test("end stops after so many events", async () => {
    const mock = await start({
      script: [{ output: [call], fault: { kind: "end", afterEvents: 3 } }],
    });
    expect(await mock.stream()).toHaveLength(3);
  });

  test.each([true, false])("reset breaks the body (stream: %s)", async (stream) => {
    const mock = await start({
      script: [{ output: [call], fault: { kind: "reset", afterEvents: 3 } }],
    });
    await expect(mock.post({ stream }).then((reply) => reply.text())).rejects.toThrow(TypeError);
  });

  test.each([
    ["stall", 1],
    ["endless-frame", 1_000_000],
  ] as const)("%s lasts until the client leaves", async (kind, wanted) => {
    const mock = await start({ script: [{ output: [], fault: { kind, afterEvents: 1 } }] });
    const reader = (await mock.post({ stream: true })).body!.getReader();
    for (let size = 0; size < wanted; ) size += (await reader.read()).value.length;
    expect([mock.openStreams(), mock.openSockets()]).toEqual([1, 1]);
    await reader.cancel();
    await expect.poll(mock.openStreams).toBe(0);
  });
});
