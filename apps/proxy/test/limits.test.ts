import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { gzipSync } from "node:zlib";
import { assistantMessage, classicRequest, execCommand, userMessage } from "@callward/fixtures";
import { describe, expect, onTestFinished, test } from "vitest";
import { callsIn, eventually, startGuard, startRig } from "./support/rig.js";
import { clientOn, knock, STREAMS, WIRES } from "./support/transports.js";
import { zstdBomb, zstdOf } from "./support/zstd.js";

const MIB = 2 ** 20;
const large = JSON.stringify(classicRequest([userMessage("x".repeat(2 * MIB))]));
const nested = (depth) =>
  `{"type":"response.create","input":${"[".repeat(depth)}${"]".repeat(depth)}}`;

describe("a request past a limit gets a 400 that names it", () => {
  test.each([
    { name: "a large body", limit: "body", body: large },
    {
      name: "a large chunked body",
      limit: "body",
      body: large,
      headers: { "transfer-encoding": "chunked" },
    },
    {
      name: "a gzip bomb",
      limit: "body",
      body: gzipSync(Buffer.alloc(64 * MIB)),
      headers: { "content-encoding": "gzip" },
    },
    {
      name: "a zstd bomb of 8 GiB",
      limit: "body",
      body: zstdBomb(8192 * MIB),
      headers: { "content-encoding": "zstd" },
    },
    {
      name: "a 1 GiB zstd window",
      limit: "zstd_window",
      body: zstdOf(Buffer.from("{}"), 30),
      headers: { "content-encoding": "zstd" },
    },
    {
      name: "such a window in a second frame",
      limit: "zstd_window",
      body: Buffer.concat([zstdOf(Buffer.from("{")), zstdOf(Buffer.from("}"), 30)]),
      headers: { "content-encoding": "zstd" },
    },
    { name: "deep nesting", limit: "depth", body: nested(100_000) },
  ])("$name", async ({ limit, body, headers }) => {
    const { send, upstream } = await startRig({}, { limits: { body: "1MiB" } });
    const { status, json } = await send(body, {
      headers: { connection: "keep-alive", ...headers },
    });
    expect([status, json.error.type]).toEqual([400, "invalid_request_error"]);
    expect(json.error.message).toContain(`limits.${limit}`);
    expect(upstream.requests).toEqual([]);
  });

  test.each([
    ["values", {}],
    ["depth", { values: 32 * MIB }],
  ])("megabytes of open brackets, by limits.%s", async (limit, limits) => {
    const { send } = await startRig({}, { limits });
    expect((await send("[".repeat(16 * MIB))).json.error.message).toContain(`limits.${limit}`);
  });

  test.each([
    { limit: "depth", message: nested(1000) },
    { limit: "body", message: large },
  ])("a WebSocket message past limits.$limit", async ({ limit, message }) => {
    const { connect, upstream } = await startRig({}, { limits: { body: "1MiB" } });
    const { socket, events } = await connect();
    socket.send(message);
    await eventually(() => expect(events()).toMatchObject([{ type: "error", status: 400 }]));
    expect(events()[0].error.message).toContain(`limits.${limit}`);
    expect(upstream.requests).toEqual([]);
  });
});

describe("a reply past a limit", () => {
  const longCall = { output: [execCommand("x".repeat(50_000))], deltaLength: 100 };

  test.each(STREAMS)(
    "ends with response.failed on %s, and the held call is never delivered",
    async (transport) => {
      const rig = await startRig({ script: [longCall] }, { limits: { held: "16KiB" } });
      const { events, response } = await (await clientOn(transport, rig))(classicRequest());
      expect(response.error).toEqual({
        code: "invalid_prompt",
        message: expect.stringContaining("limits.held"),
      });
      expect(events.filter((event) => event.item)).toEqual([]);
    },
  );

  test("is a 400 if it is JSON", async () => {
    const { send } = await startRig({ script: [longCall] }, { limits: { held: "16KiB" } });
    const { status, json } = await send(classicRequest([], { stream: false }));
    expect([status, json.error.code]).toEqual([400, "callward_held_limit"]);
  });
});

test("past limits.concurrency a request is told to retry", async () => {
  const script = [
    { output: [assistantMessage("Hi.")], fault: { kind: "stall", afterEvents: 1 } },
  ] as const;
  const { open, send, metric } = await startRig({ script }, { limits: { concurrency: 1 } });
  const first = await open(classicRequest());
  const second = await send(classicRequest());
  expect(second).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
  expect(second.json.error.message).toContain("limits.concurrency");
  first.destroy();
  await eventually(async () => expect(await metric("open_streams")).toBe(0));
  expect((await send(classicRequest())).status).toBe(200);
});

describe("silence", () => {
  async function startMute(protocol) {
    const server = createServer((socket) => socket.on("error", () => {}).resume());
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    return `${protocol}://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  }

  describe.each(WIRES)("on %s", (wire) => {
    test.each([
      { protocol: "https", limit: "connect" },
      { protocol: "http", limit: "idle" },
    ])("before the answer runs into limits.$limit", async ({ protocol, limit }) => {
      const guard = await startGuard(await startMute(protocol), { limits: { [limit]: "200ms" } });
      expect((await knock(wire, guard)).json.error.message).toContain(`limits.${limit}`);
    });
  });

  test.each(STREAMS)("in the middle of a call on %s runs into limits.idle", async (transport) => {
    const script = [
      { output: [execCommand("ls")], fault: { kind: "stall", afterEvents: 4 } },
    ] as const;
    const rig = await startRig({ script }, { limits: { idle: "1s" } });
    const { events, error } = await (await clientOn(transport, rig))(classicRequest());
    expect(events.at(-1).type).toBe(transport === "SSE" ? "response.failed" : "error");
    expect(error.message).toContain("limits.idle");
    expect(callsIn(events)).toEqual([]);
    await eventually(() => expect(rig.upstream.openStreams()).toBe(0));
  });
});
