import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import {
  assistantMessage,
  classicRequest,
  execCommand,
  replayOf,
  streamEvents,
  toSse,
  userMessage,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { callsIn, eventually, read, responseIn, startRig } from "./support/rig.js";

const push = execCommand("git push");
const output = [push, replayOf(push), assistantMessage("Pushed.")];
const healthy = streamEvents(output);
const firstDone = healthy.findIndex(({ type }) => type === "response.output_item.done");

const expectNothingOpen = ({ metric, upstream }) =>
  eventually(async () =>
    expect([await metric("open_streams"), upstream.openStreams()]).toEqual([0, 0]),
  );

describe.each(["reset", "end"] as const)(
  "an upstream that does a %s at every event boundary",
  (kind) => {
    const script = (_, afterEvents) => ({ output, fault: { kind, afterEvents } });
    const boundaries = [...healthy.keys()];
    const expected = boundaries.map((count) => (count > firstDone ? [push.call_id] : []));

    test("on SSE runs the command at most once, and is never resent", async () => {
      const rig = await startRig({ script });
      const answers = [];
      for (const _ of boundaries) answers.push(await rig.send(classicRequest()));
      const streamed = answers.map((answer) => (answer.status === 200 ? answer.events : []));
      expect(streamed.map((events) => callsIn(events).map((call) => call.call_id))).toEqual(
        expected,
      );
      expect(answers.slice(1).map(({ isCut }) => isCut)).toEqual(
        boundaries.slice(1).map(() => kind === "reset"),
      );
      expect(rig.upstream.requests).toHaveLength(boundaries.length);
      await expectNothingOpen(rig);
    });

    test("on WebSocket runs the command at most once", async () => {
      const rig = await startRig({ script });
      const delivered = [];
      for (const _ of boundaries) {
        const { create, events, closed } = await rig.connect();
        create(classicRequest());
        expect(await closed).toMatchObject({ code: kind === "reset" ? 1006 : 1000 });
        delivered.push(callsIn(events()).map((call) => call.call_id));
      }
      expect(delivered).toEqual(expected);
      await expectNothingOpen(rig);
    });
  },
);

test("a JSON reply that breaks off is never passed on as whole", async () => {
  const rig = await startRig({ script: [{ output, fault: { kind: "reset" } }] });
  const answer = await rig.send(classicRequest([], { stream: false }));
  expect(answer.isCut || answer.status === 502).toBe(true);
  await expectNothingOpen(rig);
});

test("garbage between events passes, and the replay is still caught", async () => {
  const garbage = Buffer.from([
    0xff,
    0x00,
    0xc3,
    0x0a,
    ...Buffer.from('data: {"type":\n\ndata: 7\n\n'),
  ]);
  const chunks = healthy.flatMap((event) => [toSse([event]), garbage]);
  const { bytes, text } = await (await startRig({ script: [{ chunks }] })).send(classicRequest());
  expect(text.split('data: {"type":\n').length - 1).toBe(healthy.length);
  expect(bytes.includes(garbage)).toBe(true);
  expect(text).not.toContain(output[1].call_id);
});

test("a body that is not the gzip it claims to be ends the exchange", async () => {
  const rig = await startRig({
    script: [{ chunks: ["not gzip"], headers: { "content-encoding": "gzip" } }],
  });
  expect((await rig.send(classicRequest())).status).toBe(502);
  await expectNothingOpen(rig);
});

test("an upstream that answers a plain request with 101 gives a 502", async () => {
  const headers = { connection: "upgrade", upgrade: "websocket" };
  const { send, metric } = await startRig({ script: [{ status: 101, headers, chunks: [] }] });
  expect((await send(classicRequest())).status).toBe(502);
  expect(await metric("open_streams")).toBe(0);
});

test("an endless frame ends the stream at limits.event", async () => {
  const script = () => ({ output, fault: { kind: "endless-frame", afterEvents: 2 } }) as const;
  const rig = await startRig({ script }, { limits: { event: "1MiB" } });
  expect(responseIn((await rig.send(classicRequest())).events).error.message).toContain(
    "limits.event",
  );
  expect((await (await rig.connect()).turn(classicRequest())).at(-1).error.message).toContain(
    "limits.event",
  );
  await expectNothingOpen(rig);
});

describe("a client that leaves cancels the upstream request", () => {
  const script = () => ({ output, fault: { kind: "stall", afterEvents: 4 } }) as const;

  test("on SSE", async () => {
    const rig = await startRig({ script });
    (await rig.open(classicRequest())).destroy();
    await expectNothingOpen(rig);
    await eventually(() => expect(rig.upstream.openSockets()).toBe(0));
    expect(await rig.metric("upstream_errors_total")).toBe(0);
  });

  test("before the upstream has answered", async () => {
    const rig = await startRig({ script: () => new Promise(() => {}) });
    const leaving = new AbortController();
    const body = JSON.stringify(classicRequest());
    const sent = fetch(`${rig.proxy.origin}/v1/responses`, {
      method: "POST",
      body,
      signal: leaving.signal,
    });
    await eventually(() => expect(rig.upstream.turns).toHaveLength(1));
    leaving.abort();
    await expect(sent).rejects.toThrow("aborted");
    await eventually(async () =>
      expect([await rig.metric("open_streams"), rig.upstream.openSockets()]).toEqual([0, 0]),
    );
  });

  test("on WebSocket", async () => {
    const rig = await startRig({ script });
    const { socket, create, messages } = await rig.connect();
    create(classicRequest());
    await eventually(() => expect(messages).not.toEqual([]));
    socket.terminate();
    await expectNothingOpen(rig);
  });
});

describe("a client that stops reading", () => {
  const TOTAL = 2000;
  const delta = JSON.stringify({ type: "response.audio.delta", delta: "x".repeat(50_000) });

  function flood(frame) {
    const progress = { sent: 0 };
    function* chunks() {
      for (; progress.sent < TOTAL; progress.sent++) yield frame;
    }
    return { progress, script: [() => ({ chunks: chunks() })] };
  }

  async function untilStill(progress) {
    for (let last = -1; progress.sent !== last || last === 0; await sleep(300)) {
      last = progress.sent;
    }
  }

  test("holds the upstream back on SSE, and gets everything once it reads on", async () => {
    const frame = `data: ${delta}\n\n`;
    const { progress, script } = flood(frame);
    const head = await (await startRig({ script })).open(classicRequest());
    await untilStill(progress);
    expect(progress.sent).toBeLessThan(TOTAL / 2);
    expect((await read(head)).bytes.length).toBe(TOTAL * frame.length);
  });

  test("holds the upstream back on WebSocket", async () => {
    const { progress, script } = flood(delta);
    const { socket, create, messages } = await (await startRig({ script })).connect({
      perMessageDeflate: false,
    });
    socket.pause();
    create(classicRequest());
    await untilStill(progress);
    expect(progress.sent).toBeLessThan(TOTAL / 2);
    socket.resume();
    await eventually(() => expect(messages.length).toBe(TOTAL));
  });

  test("is dropped after limits.idle", async () => {
    const rig = await startRig(
      { script: flood(`data: ${delta}\n\n`).script },
      { limits: { idle: "1s" } },
    );
    (await rig.open(classicRequest())).on("error", () => {});
    await expectNothingOpen(rig);
  });
});

test("an open stream holds no copy of its request, and a broken one leaves nothing behind", async () => {
  setFlagsFromString("--expose-gc");
  const gc = runInNewContext("gc");
  // Buffers are freed only by the collection after the one that finds them.
  const used = () => (gc(), gc(), process.memoryUsage().heapUsed + process.memoryUsage().external);
  const rig = await startRig({
    script: () => ({
      chunks: (async function* () {
        yield toSse(healthy.slice(0, 4));
        await new Promise(() => {});
      })(),
    }),
  });
  const size = 4 * 2 ** 20;
  const body = JSON.stringify(
    classicRequest([userMessage("x".repeat(size))], { prompt_cache_key: "k" }),
  );
  // The mock keeps each request twice, as bytes and parsed. A third copy would be the proxy's.
  const before = used();
  const streams = [];
  for (let count = 0; count < 10; count++) streams.push(await rig.open(body));
  await eventually(() => expect((used() - before) / streams.length).toBeLessThan(2.5 * size));
  for (const stream of streams.splice(0)) stream.destroy();
  await eventually(async () =>
    expect([await rig.metric("open_streams"), rig.upstream.openSockets()]).toEqual([0, 0]),
  );
});
