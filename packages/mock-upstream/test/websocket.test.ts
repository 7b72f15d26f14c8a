import { on, once } from "node:events";
import {
  execCommand,
  type Fields,
  outputFor,
  readStory,
  request,
  type StreamEvent,
  userMessage,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { start } from "./support.js";

const call = execCommand("ls");

async function connect({ url }: { url: string }) {
  const socket = new WebSocket(`${url}/responses`, { maxPayload: 1_000_000 });
  const messages = on(socket, "message");
  await once(socket, "open");
  const send = (fields?: Fields) =>
    socket.send(JSON.stringify(request({ type: "response.create", store: false, ...fields })));
  async function read(): Promise<StreamEvent[]> {
    const events: StreamEvent[] = [];
    while (!/completed|error/.test(events.at(-1)?.type ?? "")) {
      events.push(JSON.parse(String((await messages.next()).value[0])));
    }
    return events;
  }
  return { socket, send, read };
}

test("a chain starts at the prewarm and lives with its connection", async () => {
  const mock = await start({ script: [[call]] });
  const { send, read } = await connect(mock);
  send({ generate: false, input: "early" });
  expect(readStory(await read())).toEqual([]);
  send({ previous_response_id: "resp_1", input: [] });
  expect(readStory(await read())).toMatchObject([call]);
  expect(mock.turns).toMatchObject([{ transport: "websocket", context: [userMessage("early")] }]);

  send({ previous_response_id: "resp_2" });
  expect(await read()).toMatchObject([{ type: "error", status: 400, error: { param: "input" } }]);
  const other = await connect(mock);
  other.send({ previous_response_id: "resp_2", input: [outputFor(call)] });
  expect(await other.read()).toMatchObject([{ error: { code: "previous_response_not_found" } }]);
});

test("a slow lane holds up its own next request and no other lane", async () => {
  let release = () => {};
  const slow = new Promise<void>((resolve) => (release = resolve));
  const mock = await start({ script: [() => slow.then(() => [call])] });
  const { send, read } = await connect(mock);
  for (const stream_id of ["a", "a", "b"]) send({ stream_id });
  expect(new Set((await read()).map((event) => event.stream_id))).toEqual(new Set(["b"]));
  release();
  expect(readStory(await read())).toMatchObject([call]);
});

test.each([
  [{ upgradeStatus: 426 }, 426],
  [{ backend: "ollama" }, 404],
  [{ apiKey: "k" }, 401],
] as const)("%j refuses the upgrade", async (options, status) => {
  const mock = await start(options);
  await expect(connect(mock)).rejects.toThrow(`${status}`);
  expect(mock.upgrades).toMatchObject([{ status }]);
  await expect.poll(mock.openSockets).toBe(0);
});

test("handshake headers go out, and the client's close code is recorded", async () => {
  const mock = await start({ headers: { "x-state": "s" } });
  const socket = new WebSocket(`${mock.url}/responses`);
  const [[handshake]] = await Promise.all([once(socket, "upgrade"), once(socket, "open")]);
  expect(handshake.headers["x-state"]).toBe("s");
  socket.close(4001, "bye");
  await expect.poll(() => mock.upgrades[0]?.closed).toEqual({ code: 4001, reason: "bye" });
});

test.each([
  [{ kind: "reset" }, 1006],
  [{ kind: "end", closeCode: 1011 }, 1011],
] as const)("%j closes with %d", async (fault, code) => {
  const { socket, send } = await connect(await start({ script: [{ output: [], fault }] }));
  send();
  expect((await once(socket, "close"))[0]).toBe(code);
});

test("an endless frame outgrows the client's limit", async () => {
  const mock = await start({ script: [{ output: [], fault: { kind: "endless-frame" } }] });
  const { send, read } = await connect(mock);
  send();
  await expect(read()).rejects.toThrow("Max payload size exceeded");
});
