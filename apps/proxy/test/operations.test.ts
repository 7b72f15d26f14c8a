import {
  assistantMessage,
  classicRequest,
  execCommand,
  replayOf,
  streamEvents,
  toSse,
  usage,
} from "@callward/fixtures";
import websocket from "@fastify/websocket";
import { fastify } from "fastify";
import { describe, expect, onTestFinished, test } from "vitest";
import { callwardPlugin } from "../src/index.js";
import { callsIn, clientsOf, eventually, read, startRig, startUpstream } from "./support/rig.js";

const push = execCommand("git push");
const twice = [push, replayOf(push)];

test("metrics count requests, findings, tokens and latency", async () => {
  const fields = { usage: usage({ input: 100, cached: 60 }) };
  const { send, connect, metric, get } = await startRig({
    script: () => ({ output: twice, fields }),
  });
  await send(classicRequest());
  await (await connect()).turn(classicRequest());
  const expected = {
    'requests_total{transport="http",route="create",status="2xx"}': 1,
    'turns_total{transport="websocket"': 1,
    'findings_total{rule="dedupe",action="fixed"}': 2,
    input_tokens_total: 200,
    cached_tokens_total: 120,
    added_latency_seconds_count: 2,
    open_streams: 1,
    store_up: 1,
  };
  for (const [name, value] of Object.entries(expected)) {
    expect([name, await metric(name)]).toEqual([name, value]);
  }
  expect(
    (await get("/metrics")).text.split("\n").filter((line) => !/^(#|callward_|$)/.test(line)),
  ).toEqual([]);
});

describe("shutting down", () => {
  function gated() {
    const frames = streamEvents([assistantMessage("Hi.")]);
    const gate = { open: () => {} };
    const opened = new Promise<void>((resolve) => (gate.open = resolve));
    async function* chunks(encode) {
      yield encode(frames[0]);
      await opened;
      yield* frames.slice(1).map(encode);
    }
    const script = ({ transport }) => ({
      chunks: chunks((event) => (transport === "sse" ? toSse([event]) : JSON.stringify(event))),
    });
    return { gate, script };
  }

  test("lets open responses finish, and turns new ones away", async () => {
    const { gate, script } = gated();
    const { proxy, open, send, get, connect } = await startRig(
      { script },
      { limits: { drain: "60s" } },
    );
    const [stream, busy, idle] = [await open(classicRequest()), await connect(), await connect()];
    const frames = busy.turn(classicRequest());
    await eventually(() => expect(busy.messages).toHaveLength(1));

    const closing = proxy.close();
    expect(await idle.closed).toMatchObject({ code: 1001 });
    expect([(await get("/readyz")).status, (await send(classicRequest())).status]).toEqual([
      503, 503,
    ]);
    gate.open();
    expect([(await read(stream)).events.at(-1).type, (await frames).at(-1).type]).toEqual(
      Array(2).fill("response.completed"),
    );
    await closing;
  });

  test("cuts off what is still open at the deadline", async () => {
    const { proxy, open, upstream } = await startRig(
      { script: gated().script },
      { limits: { drain: "50ms" } },
    );
    const answer = read(await open(classicRequest()));
    await proxy.close();
    expect((await answer).isCut).toBe(true);
    await eventually(() => expect(upstream.openSockets()).toBe(0));
  });
});

describe("the Fastify plugin", () => {
  async function embed(options, before?) {
    const upstream = await startUpstream({ script: () => twice });
    const app = fastify();
    onTestFinished(() => app.close());
    await before?.(app);
    app.post("/echo", (request) => request.body);
    await app.register(callwardPlugin, {
      prefix: "/llm",
      upstream: upstream.url,
      limits: { drain: "1ms" },
      ...options,
    });
    return { upstream, ...clientsOf(await app.listen({ host: "127.0.0.1", port: 0 })) };
  }
  const path = "/llm/v1/responses";

  test.each([
    { name: "by itself", before: undefined },
    { name: "beside the host's WebSocket plugin", before: (app) => app.register(websocket) },
  ])("guards under its prefix $name, and leaves the host's routes alone", async ({ before }) => {
    const { send, connect } = await embed({}, before);
    expect(callsIn((await send(classicRequest(), { path })).events)).toHaveLength(1);
    expect(callsIn(await (await connect({ path })).turn(classicRequest()))).toHaveLength(1);
    expect((await send({ a: 1 }, { path: "/echo" })).json).toEqual({ a: 1 });
  });

  test("comes after the host's hooks", async () => {
    const deny = (app) => app.addHook("preHandler", async (_, reply) => reply.code(402).send());
    const { send, upstream } = await embed({}, deny);
    expect((await send(classicRequest(), { path })).status).toBe(402);
    expect(upstream.requests).toEqual([]);
  });

  test("takes a profile, a scope and a store from its host", async () => {
    const values = new Map();
    const { send, upstream } = await embed({
      store: {
        get: async (key) => values.get(key),
        set: async (key, value) => void values.set(key, value),
      },
      profileFor: (request) => request.headers["x-profile"],
      scopeFor: (request) => request.headers["x-team"],
    });
    for (const headers of [
      { "x-team": "a" },
      { "x-team": "a", authorization: "Bearer other" },
      { "x-team": "b", "x-profile": "functions-only" },
    ]) {
      await send(classicRequest(undefined, { prompt_cache_key: "k" }), { path, headers });
    }
    expect(
      upstream.turns.map(({ body }) => body.tools.every(({ type }) => type === "function")),
    ).toEqual([false, false, true]);
    expect([...values.keys()].filter((key) => key.includes(":thread:"))).toHaveLength(2);
  });

  test("refuses bad options when it is registered", async () => {
    await expect(embed({ profile: "nope" })).rejects.toThrow(
      /unknown profile "nope".*functions-only/,
    );
  });
});
