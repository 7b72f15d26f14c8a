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
import { callsIn, eventually, read, startRig } from "./support/rig.js";
import { clientOn, startStream, STREAMS } from "./support/transports.js";

const push = execCommand("git push");
const output = [push, replayOf(push), assistantMessage("Pushed.")];
const healthy = streamEvents(output);
const firstDone = healthy.findIndex(({ type }) => type === "response.output_item.done");

const expectNothingOpen = ({ metric, upstream }) =>
  eventually(async () =>
    expect([await metric("open_streams"), upstream.openStreams()]).toEqual([0, 0]),
  );

describe.each(STREAMS)("on %s", (transport) => {
  test.each([
    { kind: "reset", endings: { SSE: "cut", WebSocket: 1006 } },
    { kind: "end", endings: { SSE: "whole", WebSocket: 1000 } },
  ] as const)(
    "an upstream's $kind at any event boundary runs the command at most once, and brings no resend",
    async ({ kind, endings }) => {
      const rig = await startRig({
        script: (_, afterEvents) => ({ output, fault: { kind, afterEvents } }),
      });
      for (const count of healthy.keys()) {
        const stream = await startStream(transport, rig, classicRequest());
        const { events, ending } = await stream.toEnd();
        const delivered = callsIn(events).map((call) => call.call_id);
        expect(delivered, `after ${count}`).toEqual(count > firstDone ? [push.call_id] : []);
        // Before its first event, an HTTP answer can still be a whole error.
        if (count > 0 || transport === "WebSocket") expect(ending).toBe(endings[transport]);
      }
      expect(rig.upstream.requests).toHaveLength(healthy.length);
      await expectNothingOpen(rig);
    },
  );

  test("an endless frame ends the stream at limits.event", async () => {
    const script = [{ output, fault: { kind: "endless-frame", afterEvents: 2 } }] as const;
    const rig = await startRig({ script }, { limits: { event: "1MiB" } });
    const { events, error } = await (await clientOn(transport, rig))(classicRequest());
    expect(events.at(-1).type).toBe(transport === "SSE" ? "response.failed" : "error");
    expect(error.message).toContain("limits.event");
    await expectNothingOpen(rig);
  });

  test("a client that leaves cancels the upstream request", async () => {
    const rig = await startRig({ script: [{ output, fault: { kind: "stall", afterEvents: 4 } }] });
    const { hasBegun, leave } = await startStream(transport, rig, classicRequest());
    await eventually(() => expect(hasBegun()).toBe(true));
    leave();
    await expectNothingOpen(rig);
    await eventually(() => expect(rig.upstream.openSockets()).toBe(0));
    expect(await rig.metric("upstream_errors_total")).toBe(0);
  });
});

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

test("a client that leaves before the upstream has answered cancels its request", async () => {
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

  /** Each sends a request and reads nothing. What it gives reads on, and counts the frames. */
  const PAUSED = {
    async SSE({ open }, frame) {
      const head = await open(classicRequest());
      return async () => (await read(head)).bytes.length / frame.length;
    },
    async WebSocket({ connect }) {
      const { socket, create, messages } = await connect({ perMessageDeflate: false });
      socket.pause();
      create(classicRequest());
      return async () => {
        socket.resume();
        await eventually(() => expect(messages.length).toBeGreaterThanOrEqual(TOTAL));
        return messages.length;
      };
    },
  };

  test.each([
    ["SSE", `data: ${delta}\n\n`],
    ["WebSocket", delta],
  ])(
    "holds the upstream back on %s, and gets everything once it reads on",
    async (transport, frame) => {
      const { progress, script } = flood(frame);
      const readOn = await PAUSED[transport](await startRig({ script }), frame);
      await untilStill(progress);
      expect(progress.sent).toBeLessThan(TOTAL / 2);
      expect(await readOn()).toBe(TOTAL);
    },
  );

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
