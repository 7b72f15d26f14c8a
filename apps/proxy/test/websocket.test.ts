import {
  assistantMessage,
  classicRequest,
  customCall,
  execCommand,
  functionCall,
  liteRequest,
  outputFor,
  readStory,
  replayOf,
  streamEvents,
  userMessage,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { callsIn, eventually, read, responseIn, startRig } from "./support/rig.js";

const push = execCommand("git push");
const after = (events, input) =>
  classicRequest([], { previous_response_id: responseIn(events).id, input });

test("healthy messages pass byte for byte in both directions", async () => {
  const chunks = [
    "not json",
    ...streamEvents([assistantMessage("Hi."), push]).map((event) => JSON.stringify(event, null, 1)),
  ];
  const { connect, upstream } = await startRig({ script: [{ chunks }] });
  const { socket, messages } = await connect();
  const sent = JSON.stringify({ type: "response.create", ...classicRequest() }, null, 2);
  socket.send(sent);
  await eventually(() => expect(messages).toEqual(chunks));
  expect(Buffer.from(upstream.requests[0].raw).toString()).toBe(sent);
});

test("a chain gets a stand-in for a hidden call, however small the store is", async () => {
  const { connect, upstream } = await startRig(
    { script: [[push, replayOf(push)]] },
    { limits: { storeSize: 1 } },
  );
  const { turn } = await connect();
  const events = await turn(classicRequest());
  expect(readStory(events)).toMatchObject([{ call_id: push.call_id }]);
  expect((await turn(after(events, [outputFor(push)]))).at(-1).type).toBe("response.completed");
  expect(upstream.refusals).toEqual([]);
});

test("tools declared once, after a prewarm, count for the whole chain", async () => {
  const garbled = customCall("exec", "text(1)", { namespace: "exec" });
  const { connect } = await startRig({ script: [[assistantMessage("Hi.")], [garbled]] });
  const { turn } = await connect();
  const prewarm = await turn(liteRequest([], { generate: false, input: [] }));
  const first = await turn(
    liteRequest([userMessage("Hi.")], { previous_response_id: responseIn(prewarm).id }),
  );
  const second = await turn(
    liteRequest([], { previous_response_id: responseIn(first).id, input: [userMessage("Go.")] }),
  );
  expect(callsIn(second)).toMatchObject([{ name: "exec" }]);
  expect(callsIn(second)[0].namespace).toBeUndefined();
});

test("each lane has a memory of its own, and a held call blocks only its lane", async () => {
  const stalled = { output: [push], fault: { kind: "stall", afterEvents: 4 } } as const;
  const script = ({ body }) => (body.stream_id === "stalled" ? stalled : [push, replayOf(push)]);
  const { connect } = await startRig({ script });
  const { create, events } = await connect();
  for (const stream_id of ["stalled", "a", "b"]) create(classicRequest([], { stream_id }));
  await eventually(() =>
    expect(events().filter(({ type }) => type === "response.completed")).toHaveLength(2),
  );
  for (const lane of ["a", "b"]) {
    expect(readStory(events().filter((event) => event.stream_id === lane))).toHaveLength(1);
  }
});

test("a lane is guarded even if the backend does not echo its id", async () => {
  const refusal = {
    type: "error",
    status: 400,
    error: { message: "data did not match untagged enum ModelInput" },
  };
  const replies = [[refusal], streamEvents([push, replayOf(push)])];
  const script = replies.map((events) => ({
    chunks: events.map((event) => JSON.stringify(event)),
  }));
  const { connect } = await startRig({ script: [[assistantMessage("Hi.")], ...script] });
  const { turn } = await connect();
  await turn(classicRequest());
  // The mock lets this history through to the script, which refuses it once.
  const history = [
    userMessage("Go."),
    { type: "reasoning", summary: [], content: null },
    assistantMessage("Hm."),
  ];
  expect(readStory(await turn(classicRequest(history, { stream_id: "a" })))).toHaveLength(1);
});

test("requests sent back to back are matched to their responses in order", async () => {
  const script = () => [functionCall("functions.only_second", {})];
  const { connect } = await startRig({ script });
  const { create, events } = await connect();
  create(classicRequest());
  create(classicRequest([], { tools: [{ type: "function", name: "only_second" }] }));
  await eventually(() =>
    expect(callsIn(events()).map(({ name }) => name)).toEqual([
      "functions.only_second",
      "only_second",
    ]),
  );
});

test("a response that the backend starts by itself is guarded too", async () => {
  const responses = ["r1", "r2"].flatMap((id) =>
    streamEvents({ id, object: "response", status: "completed", output: [push, replayOf(push)] }),
  );
  const { connect } = await startRig({
    script: [{ chunks: responses.map((event) => JSON.stringify(event)) }],
  });
  const { create, events } = await connect();
  create(classicRequest());
  await eventually(() =>
    expect(responseIn(events())).toMatchObject({ id: "r2", status: "completed" }),
  );
  expect(callsIn(events())).toHaveLength(2);
});

test("any other error frame reaches the client, and the connection goes on", async () => {
  const { turn } = await (await startRig()).connect();
  expect(await turn(classicRequest([], { previous_response_id: "gone" }))).toMatchObject([
    { type: "error" },
  ]);
  expect((await turn(classicRequest())).at(-1).type).toBe("response.completed");
});

test("the subprotocol is agreed through the proxy", async () => {
  const { connect } = await startRig();
  expect((await connect({ protocols: ["v1"] })).socket.protocol).toBe("v1");
});

test.each([401, 403, 426])("a %i to the upgrade comes back as it came", async (upgradeStatus) => {
  const { connect, upstream, metric } = await startRig({
    upgradeStatus,
    headers: { "x-why": "because" },
  });
  const answer = await read((await connect()).head);
  expect(answer).toMatchObject({
    status: upgradeStatus,
    headers: { "x-why": "because" },
    isCut: false,
  });
  await eventually(async () =>
    expect([await metric("open_streams"), upstream.openSockets()]).toEqual([0, 0]),
  );
});

test.each(["functions-only", "chat-completions"])(
  "the HTTP-only profile %s answers 426 without asking the upstream",
  async (profile) => {
    const { connect, upstream } = await startRig({}, { profile });
    expect((await connect()).head.statusCode).toBe(426);
    expect(upstream.upgrades).toEqual([]);
  },
);

test("close codes pass both ways", async () => {
  const { connect, upstream } = await startRig({
    script: [{ output: [], fault: { kind: "end", closeCode: 4008 } }],
  });
  const first = await connect();
  first.create(classicRequest());
  expect(await first.closed).toMatchObject({ code: 4008 });
  (await connect()).socket.close(4001, "bye");
  await eventually(() =>
    expect(upstream.upgrades[1].closed).toEqual({ code: 4001, reason: "bye" }),
  );
});
