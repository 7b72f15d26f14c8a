import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import {
  assistantMessage,
  classicRequest,
  execCommand,
  fromSse,
  functionCall,
  outputFor,
  readStory,
  replayOf,
  response,
  streamEvents,
  toSse,
  userMessage,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import {
  callsIn,
  eventually,
  responseIn,
  startGuard,
  startRig,
  startUpstream,
} from "./support/rig.js";
import { zstdOf } from "./support/zstd.js";

const push = execCommand("git push");
const twice = [push, replayOf(push)];
const callIds = (items) => items.map((item) => item.call_id);

describe("healthy traffic", () => {
  const sent = JSON.stringify(classicRequest(), null, 1).replace("{", '{"seed": 9007199254740993,');
  const stream = toSse(streamEvents([assistantMessage("Größe"), push])).replaceAll('":', '": ');

  test.each([
    { name: "an event stream", body: `: hello\n\n${stream}data: [DONE]\n\n` },
    {
      name: "a stream with a BOM, CRLF and no last blank line",
      body: `\uFEFF${stream.replaceAll("\n", "\r\n").trimEnd()}`,
    },
    { name: "JSON", body: JSON.stringify(response([push]), null, 3) },
    { name: "HTML", body: "<h1>Hello</h1>" },
    { name: "nothing", body: "" },
  ])("$name passes byte for byte, with no content type", async ({ body }) => {
    const chunks = body ? [body.slice(0, 1), body.slice(1)] : [];
    const { send, upstream, findings } = await startRig({ script: [{ chunks }] });
    const answer = await send(sent);
    expect(answer.text).toBe(body);
    expect(answer.headers["content-type"]).toBeUndefined();
    expect(Buffer.from(upstream.requests[0].raw).toString()).toBe(sent);
    expect(findings).toEqual([]);
  });

  test("the query passes as it is, and the headers of one hop do not", async () => {
    const { send, upstream } = await startRig();
    const headers = { connection: "close, x-hop", "x-hop": "1", "proxy-authorization": "p" };
    await send(classicRequest(), { path: "/backend-api/codex/responses?a=%2F", headers });
    const [{ url, headers: got }] = upstream.requests;
    expect(url).toBe("/v1/responses?a=%2F");
    expect(Object.keys(got).filter((name) => /hop|proxy/.test(name))).toEqual([]);
  });

  test("text reaches the client while the upstream is still talking", async () => {
    const { open } = await startRig({
      script: [{ output: [assistantMessage("early")], fault: { kind: "stall", afterEvents: 5 } }],
    });
    let text = "";
    (await open(classicRequest())).on("data", (chunk) => (text += chunk)).on("error", () => {});
    await eventually(() => expect(text).toContain("output_text.delta"));
  });

  test.each(["", "json", "application/json; ="])(
    "the content type %j goes on as it is",
    async (type) => {
      const { send, upstream } = await startRig({ script: [twice] });
      expect(
        callsIn((await send(classicRequest(), { headers: { "content-type": type } })).events),
      ).toHaveLength(1);
      expect(upstream.requests[0].headers["content-type"]).toBe(type);
    },
  );

  test("any other path is piped through, whatever its content type", async () => {
    const { send, upstream } = await startRig();
    const answer = await send("bytes", {
      path: "/v1/files",
      headers: { "content-type": "multipart/form-data; boundary=x" },
    });
    expect(answer.status).toBe(404);
    expect(Buffer.from(upstream.requests[0].raw).toString()).toBe("bytes");
  });
});

describe("a replayed command", () => {
  test("is reported and left alone in a dry run", async () => {
    const body = toSse(streamEvents(twice));
    const { send, findings } = await startRig({ script: [{ chunks: [body] }] }, { dryRun: true });
    expect((await send(classicRequest())).text).toBe(body);
    expect(findings).toMatchObject([{ rule: "dedupe", action: "reported" }]);
  });

  test.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
    ["br", brotliCompressSync],
    ["zstd", zstdOf],
  ])("is hidden in a %s reply", async (encoding, compress) => {
    const chunks = [compress(Buffer.from(toSse(streamEvents(twice))))];
    const { send } = await startRig({
      script: [{ chunks, headers: { "content-encoding": encoding } }],
    });
    const answer = await send(classicRequest(), { headers: { "accept-encoding": encoding } });
    expect(answer.headers["content-encoding"]).toBeUndefined();
    expect(callIds(readStory(answer.events))).toEqual([push.call_id]);
  });
});

test.each([
  ["gzip", gzipSync],
  ["zstd", zstdOf],
])(
  "a %s request is read, and goes on compressed unless a rule edits it",
  async (encoding, compress) => {
    const body = compress(Buffer.from(JSON.stringify(classicRequest())));
    const headers = { "content-encoding": encoding };
    const script = () => [functionCall("functions.exec_command", { cmd: "ls" })];
    const plain = await startRig({ script });
    expect(callsIn((await plain.send(body, { headers })).events)).toMatchObject([
      { name: "exec_command" },
    ]);
    expect(Buffer.from(plain.upstream.requests[0].raw)).toEqual(body);

    const lowered = await startRig(
      { script, backend: "functions-only" },
      { profile: "functions-only" },
    );
    expect((await lowered.send(body, { headers })).status).toBe(200);
    expect(lowered.upstream.requests[0].headers["content-encoding"]).toBeUndefined();
  },
);

describe("errors", () => {
  test.each([400, 401, 429, 503, 307])(
    "status %i comes back with its headers and body",
    async (status) => {
      const headers = { "retry-after": "7", location: "/v1/elsewhere" };
      const { send, upstream } = await startRig({
        script: [{ status, headers, chunks: ["not ", "now"] }],
      });
      expect(await send(classicRequest())).toMatchObject({ status, headers, text: "not now" });
      expect(upstream.requests).toHaveLength(1);
    },
  );

  test.each([
    { body: "{not json", headers: {} },
    { body: "[1]", headers: {} },
    { body: "not gzip", headers: { "content-encoding": "gzip" } },
    { body: "not zstd", headers: { "content-encoding": "zstd" } },
  ])("the body $body is left for the upstream to refuse", async ({ body, headers }) => {
    const { send, upstream } = await startRig();
    expect((await send(body, { headers })).status).toBe(400);
    expect(Buffer.from(upstream.requests[0].raw).toString()).toBe(body);
  });
});

test.each(["compact", "input_tokens"])(
  "a broken history is repaired on /responses/%s",
  async (path) => {
    const { send, upstream } = await startRig(
      { backend: "functions-only" },
      { profile: "functions-only" },
    );
    const history = [userMessage("Go."), push, userMessage("Stop.")];
    await send(classicRequest(history, { prompt_cache_key: "a" }), {
      path: `/v1/responses/${path}`,
    });
    const [{ body }] = upstream.requests;
    expect(new Set(body.tools.map(({ type }) => type))).toEqual(new Set(["function"]));
    expect(body.input).toContainEqual(expect.objectContaining({ type: "function_call_output" }));
  },
);

describe("stored responses", () => {
  const stored = (fields) => classicRequest([userMessage("Go.")], { store: true, ...fields });
  const answering = (fields) => stored({ input: [outputFor(push)], ...fields });
  const outputsOf = ({ input }) =>
    callIds(input.filter((item) => "output" in item)).sort((a, b) => a.localeCompare(b));
  const both = callIds(twice).sort((a, b) => a.localeCompare(b));

  test("every branch from a response gets the stand-in", async () => {
    const { send, upstream } = await startRig({ script: [twice] });
    const { id } = responseIn((await send(stored())).events);
    for (const _ of [1, 2]) await send(answering({ previous_response_id: id }));
    expect(upstream.refusals).toEqual([]);
    expect(upstream.turns.slice(1).map(outputsOf)).toEqual([both, both]);
  });

  test("a conversation gets it until it is accepted, and then no more", async () => {
    const { send, upstream } = await startRig({ script: [twice, { status: 500, chunks: [] }] });
    const conversation = "conv_1";
    await send(stored({ conversation }));
    for (const _ of [1, 2]) await send(answering({ conversation }));
    await send(stored({ conversation }));
    expect(upstream.refusals).toEqual([]);
    expect(upstream.turns.slice(1).map(outputsOf)).toEqual([both, both, []]);
  });

  test.each(["previous_response_id", "conversation"])(
    "a proxy that lost its state recovers a %s chain",
    async (field) => {
      const upstream = await startUpstream({ script: [twice] });
      const first = await startGuard(upstream.url);
      const { id } = responseIn(
        (await first.send(stored(field === "conversation" && { conversation: "c" }))).events,
      );
      const second = await startGuard(upstream.url);
      expect(
        (await second.send(answering({ [field]: field === "conversation" ? "c" : id }))).status,
      ).toBe(200);
      expect(outputsOf(upstream.turns[1])).toEqual(both);
    },
  );

  test("a conversation outlives a carry that a failed save left stale", async () => {
    const values = new Map();
    let isDown = false;
    const store = {
      get: async (key) => values.get(key),
      async set(key, value) {
        if (!isDown) values.set(key, value);
      },
    };
    const tag = execCommand("git tag");
    const { send, upstream } = await startRig({ script: [twice, [tag, replayOf(tag)]] }, { store });
    await send(stored({ conversation: "c" }));
    isDown = true;
    await send(answering({ conversation: "c" }));
    isDown = false;
    expect((await send(stored({ conversation: "c", input: [outputFor(tag)] }))).status).toBe(200);
    expect(new Set(outputsOf(upstream.turns[2]))).toEqual(new Set(callIds([tag, replayOf(tag)])));
  });

  test("no output is invented for a call that the client did see", async () => {
    const upstream = await startUpstream({ script: [[push, execCommand("ls")]] });
    const { id } = responseIn((await (await startGuard(upstream.url)).send(stored())).events);
    const answer = await (await startGuard(upstream.url)).send(
      answering({ previous_response_id: id }),
    );
    expect(answer.status).toBe(400);
    expect(new Set(upstream.refusals.map(({ request }) => outputsOf(request).length))).toEqual(
      new Set([1]),
    );
  });

  test("another caller gets nothing of the carry", async () => {
    const { send, upstream } = await startRig({ script: [twice] });
    const { id } = responseIn((await send(stored())).events);
    await send(answering({ previous_response_id: id }), {
      headers: { authorization: "Bearer other" },
    });
    expect(outputsOf(upstream.refusals[0].request)).toEqual([push.call_id]);
  });

  test("a later read shows what the stream showed, with or without the carry", async () => {
    const { send, get, upstream } = await startRig({
      script: [[...twice, assistantMessage("Pushed.")]],
    });
    const { id, output } = responseIn((await send(stored())).events);
    expect(output).toHaveLength(2);
    expect((await get(`/v1/responses/${id}`)).json.output).toEqual(output);
    expect((await (await startGuard(upstream.url)).get(`/v1/responses/${id}`)).json.output).toEqual(
      output,
    );
  });

  test("a background response is guarded when it is read, and its chain goes on", async () => {
    const { send, get, upstream } = await startRig({ script: [twice] });
    const { id } = (await send(stored({ background: true, stream: false }))).json;
    expect(callIds((await get(`/v1/responses/${id}`)).json.output)).toEqual([push.call_id]);
    await send(answering({ previous_response_id: id }));
    expect(upstream.refusals).toEqual([]);
  });

  test("a stream resumed while its first connection seems alive does not repeat the command", async () => {
    const afterEvents = streamEvents(twice).findIndex(({ type }) => type.endsWith("item.done")) + 1;
    const { open, get } = await startRig({
      script: [{ output: twice, fault: { kind: "stall", afterEvents } }],
    });
    let text = "";
    (await open(stored({ background: true })))
      .on("data", (chunk) => (text += chunk))
      .on("error", () => {});
    await eventually(() => expect(callsIn(fromSse(text))).toHaveLength(1));
    const { id } = responseIn(fromSse(text));
    const { events } = await get(
      `/v1/responses/${id}?stream=true&starting_after=${afterEvents - 1}`,
    );
    expect(callsIn(events)).toEqual([]);
    expect(callIds(responseIn(events).output)).toEqual([push.call_id]);
  });

  test("a stream resumed at any point goes on with the same story", async () => {
    const { send, get } = await startRig({ script: [[...twice, execCommand("ls")]] });
    const { events } = await send(stored({ background: true }));
    const { id } = responseIn(events);
    const isInCall = ({ type }) => /arguments|item\.added/.test(type);
    for (const [at, event] of events.slice(0, -1).entries()) {
      if (isInCall(event)) continue;
      const rest = await get(
        `/v1/responses/${id}?stream=true&starting_after=${event.sequence_number}`,
      );
      expect(rest.events).toEqual(events.slice(at + 1));
    }
  });
});

describe("a response that fails before any output", () => {
  const error = { code: "server_error", message: "System message must be at the beginning." };
  const failure = toSse(streamEvents(response([], { status: "failed", error })));
  const body = classicRequest([], {
    input: [userMessage("Go."), { ...userMessage("Stop."), role: "system" }],
  });

  test.each([
    ["plain", { chunks: failure.split(/(?<=\n\n)/) }],
    ["compressed", { headers: { "content-encoding": "gzip" }, chunks: [gzipSync(failure)] }],
  ])("is a refusal, and the client sees only the next response: %s", async (_, step) => {
    const { send } = await startRig({ script: [{ status: 200, ...step }, [push]] });
    const { events } = await send(body);
    expect(events.filter(({ type }) => /created|failed/.test(type))).toHaveLength(1);
    expect(callIds(callsIn(events))).toEqual([push.call_id]);
  });

  test("reaches the client as it came if nothing mends it", async () => {
    const step = { status: 200, chunks: [failure] };
    const { send } = await startRig({ script: [step, step, step, step] });
    expect((await send(body)).text).toBe(failure);
  });
});
