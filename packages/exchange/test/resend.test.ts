import { createGuard } from "@callward/core";
import {
  assistantMessage,
  classicRequest,
  execCommand,
  outputFor,
  reasoning,
  replayOf,
  response,
  userMessage,
} from "@callward/fixtures";
import { describe, expect, test, vi } from "vitest";
import {
  mapStore,
  openSocket,
  recording,
  refusal,
  runTurn,
  TRANSPORTS,
} from "./support/backend.js";
import { contextWith } from "./support/transports.js";

const push = execCommand("git push");
const replay = replayOf(push);
const NO_OUTPUT = `No tool output found for function call ${push.call_id}.`;
const NULLS = "data did not match any variant of untagged enum ModelInput";
const NULL_CONTENT = "Invalid 'input[2].content'.";
const NO_REASONING = "Item 'msg_1' was provided without its required 'reasoning' item";
const accepted = { response: response([]) };

/** Each of the three refusals above calls for another repair of it. */
const faulty = (fields = {}) =>
  classicRequest([], {
    prompt_cache_key: "key",
    input: [
      userMessage("Push."),
      assistantMessage("Pushing.", { id: "msg_1" }),
      reasoning("Think.", { content: null }),
      push,
      userMessage("Well?"),
    ],
    ...fields,
  });

describe.each(TRANSPORTS)("on %s", (transport) => {
  test.each([
    [NO_OUTPUT, NULL_CONTENT, NO_REASONING],
    [NO_REASONING, NULL_CONTENT, "item['content'] is not an array"],
  ])("each refusal brings a resend, and the client gets the last (%#)", async (...messages) => {
    const { records, context } = recording();
    const script = [...messages, "No such model."].map((text, at) =>
      refusal(text, 400, `code_${at}`),
    );
    const { sent, got } = await runTurn(transport, faulty(), script, context);
    expect(new Set(sent.map((each) => JSON.stringify(each))).size).toBe(4);
    expect(got.error).toEqual(script[3].body.error);
    expect(records).toMatchObject([{ outcome: "refused", code: "code_3" }]);
    expect(records[0].attempts.map(({ code }) => code)).toEqual(sent.map((_, at) => `code_${at}`));
  });

  test.each([
    ["is refused", refusal("Another fault.", 422)],
    ["gets no answer", { throws: new Error("The connection was reset.") }],
  ])("after a guess that %s, the client gets the refusal of its own request", async (_, step) => {
    const { records, context } = recording();
    const { sent, got } = await runTurn(
      transport,
      faulty(),
      [refusal("Nein.", 400, "own"), step],
      context,
    );
    expect(sent.length).toBeGreaterThan(1);
    expect(got.error.message).toBe("Nein.");
    expect(records).toMatchObject([{ outcome: "refused", code: "own", status: 400 }]);
  });

  test.each([
    [400, { error: { message: NO_OUTPUT } }],
    [400, { error: NO_OUTPUT }],
    [422, { detail: NO_OUTPUT }],
    [400, { message: NO_OUTPUT }],
  ])("%i %j is repaired, in one turn", async (status, body) => {
    const { records, context } = recording();
    const { got } = await runTurn(transport, faulty(), [{ status, body }, accepted], context);
    expect(got.status).toBe("completed");
    expect(records).toMatchObject([
      { outcome: "completed", status: 200, attempts: [{ status }, { status: 200 }] },
    ]);
  });

  test.each([
    ["has another status", faulty(), refusal(NO_OUTPUT, 429)],
    ["names an unknown model", faulty(), refusal("No such model.")],
    ["may be an outage", faulty(), { status: 502, body: {} }],
  ])("a refusal that %s brings no resend", async (_, request, step) => {
    expect((await runTurn(transport, request, [step, accepted])).sent).toHaveLength(1);
  });

  test("a finding of both attempts is reported once", async () => {
    const guard = createGuard({ rules: { "reasoning-nulls": "fix" } });
    const { records, context } = recording({ guard });
    const replays = { response: response([push, replay, replayOf(replay)]) };
    await runTurn(transport, faulty(), [refusal(NO_OUTPUT), replays], context);
    expect(records[0].findings.map(({ rule }) => rule).sort()).toEqual([
      "dedupe",
      "dedupe",
      "missing-output",
      "reasoning-nulls",
    ]);
  });

  test("a lost carry is worked out from the stored response", async () => {
    const readStored = vi.fn(async () => JSON.stringify(response([push, replay])));
    const next = classicRequest([], { previous_response_id: "resp_1", input: [outputFor(push)] });
    const script = [refusal(NO_OUTPUT), accepted];
    const { sent } = await runTurn(transport, next, script, contextWith({ readStored }));
    expect(readStored.mock.calls).toEqual([["/responses/resp_1"]]);
    expect(sent[1].input.map(({ call_id }) => call_id)).toEqual([replay.call_id, push.call_id]);
  });
});

test("a WebSocket request is not resent past one that waits behind it", async () => {
  const socket = openSocket();
  await socket.create(faulty());
  await socket.create(classicRequest());
  const error = { type: "error", status: 400, error: { message: NO_OUTPUT } };
  await socket.play([error]);
  expect(socket.sent).toHaveLength(2);
  expect(socket.received).toEqual([error]);
});

describe("a thread's repairs", () => {
  async function isRepairedAtOnce(model: string, context) {
    const { sent } = await runTurn("JSON", faulty({ model }), [accepted], context);
    return !("content" in sent[0].input[2]);
  }
  const learn = (model: string, context) =>
    runTurn("JSON", faulty({ model }), [refusal(NULLS), accepted], context);

  test("are kept for the model that needed them", async () => {
    const context = contextWith();
    await learn("picky", context);
    expect(await isRepairedAtOnce("picky", context)).toBe(true);
    expect(await isRepairedAtOnce("easy", context)).toBe(false);
    expect(await isRepairedAtOnce("picky", context)).toBe(true);
  });

  test("are not kept if the resend was refused too", async () => {
    const context = contextWith();
    await runTurn("JSON", faulty({ model: "picky" }), [refusal(NULLS), refusal("No.")], context);
    expect(await isRepairedAtOnce("picky", context)).toBe(false);
  });

  test("in a record that names no model go to the next model that is used", async () => {
    const store = mapStore();
    const context = contextWith({ store });
    expect(await isRepairedAtOnce("picky", context)).toBe(false);
    const key = [...store.values.keys()].find((each) => each.startsWith("callward:thread:"));
    await store.set(key, '{"version":1,"value":{"repairs":["reasoning-nulls"]}}');
    expect(await isRepairedAtOnce("picky", context)).toBe(true);
    expect(await isRepairedAtOnce("easy", context)).toBe(false);
    expect(await isRepairedAtOnce("picky", context)).toBe(true);
  });
});
