import { readFileSync } from "node:fs";
import {
  assistantMessage,
  classicRequest,
  execCommand,
  execScript,
  functionCall,
  outputFor,
  parallelCall,
  readStory,
  reasoning,
  replayOf,
  request,
  response,
  streamEvents,
  type Item,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { createGuard, type Carry } from "../../src/index.js";
import { callIds, deliver, doneItems, open, stream } from "../support/reply.js";

const push = execCommand("git push");
const replay = replayOf(push);
const other = execCommand("ls");
const stored = (carry: Carry): Carry => JSON.parse(JSON.stringify(carry));
const chained = (input: Item[], carry: Carry) =>
  (
    open({ request: request({ previous_response_id: "resp_1", input }), carry: stored(carry) })
      .request as { input: Item[] }
  ).input;

test("a hidden call is owed a stand-in, unless the client answers its id", () => {
  expect(callIds(chained([outputFor(push)], deliver([push, replay]).carry))).toEqual(
    callIds([replay, push]),
  );
  expect(chained([outputFor(push)], deliver([push, push]).carry)).toEqual([outputFor(push)]);
});

test("a carry holds no text or arguments", () => {
  const { carry } = deliver([assistantMessage("A secret."), push, replay], {
    request: classicRequest([], { store: true }),
  });
  expect(JSON.stringify(carry)).not.toMatch(/secret|git push|Go ahead/);
});

test.each([{ version: 2 }, { owed: "all" }])("a carry with %j counts as lost", (change) => {
  expect(chained([], { ...deliver([push, replay]).carry, ...change })).toEqual([]);
});

describe("a later read", () => {
  const setup = { request: classicRequest([], { store: true, background: true }) };
  const whole = response([
    push,
    replay,
    parallelCall([other, execCommand("pwd")]),
    execCommand("id", {}, { call_id: push.call_id }),
    assistantMessage("Done."),
  ]);
  const sent = streamEvents(whole);
  const first = stream(sent, setup);
  const reopen = (carry: Carry) => createGuard().reopen({ carry: stored(carry) });

  test("tells the same story, as JSON and streamed", () => {
    expect(reopen(first.reply.carry()).respond(whole).output).toEqual(readStory(first.events));
    const reply = reopen(first.reply.carry());
    expect(sent.flatMap((event) => reply.push(event))).toEqual(first.events);
  });

  test.each([1, 2, 3, 4])("goes on where a stream was cut before item %i", (index) => {
    const cut = sent.findIndex(({ output_index }) => output_index === index);
    const before = stream(sent.slice(0, cut), setup);
    const reply = reopen(before.reply.carry());
    expect([...before.events, ...sent.slice(cut).flatMap((event) => reply.push(event))]).toEqual(
      first.events,
    );
    const input = doneItems(first.events)
      .slice(0, -1)
      .map((call) => outputFor(call));
    expect(chained(input, reply.carry())).toEqual(chained(input, first.reply.carry()));
  });

  test("keeps a call that the stored response lists at a later position", () => {
    const shifted = response([reasoning(), push]);
    expect(reopen(stream(streamEvents([push]), setup).reply.carry()).respond(shifted)).toBe(
      shifted,
    );
  });

  test("shows a replay in no poll of a background response", () => {
    const queued = open(setup).reply;
    queued.respond(response([], { status: "queued" }));
    const poll = reopen(queued.carry());
    expect(poll.respond(response([push, replay], { status: "in_progress" })).output).toHaveLength(
      1,
    );
    expect(reopen(poll.carry()).respond(response([push, replay, other])).output).toHaveLength(2);
  });
});

// Stores outlive releases. If this fails, give the carry a new version; do not edit the sample.
describe("a version 1 carry", () => {
  const carry: Carry = JSON.parse(
    readFileSync(new URL("../samples/carry-v1.json", import.meta.url), "utf8"),
  );
  const kept = execScript("git push", { call_id: "call_kept" });

  test("gives its stand-in", () => {
    expect(callIds(chained([outputFor(kept)], carry))).toEqual(["call_hidden", "call_kept"]);
  });

  test("gives its declarations and loop counts", () => {
    const lost = functionCall("teleport", {}, { call_id: "call_lost" });
    const next = request({
      previous_response_id: "resp_1",
      input: [outputFor(lost, "unsupported call: teleport")],
    });
    const { reply } = open({ request: next, carry });
    expect(reply.respond(response([functionCall("sleep"), lost]))).toMatchObject({
      status: "failed",
      output: [{ namespace: "clock" }],
    });
  });

  test("hides the replay from a resumed stream", () => {
    const rest = streamEvents([kept, { ...kept, call_id: "call_hidden" }]).filter(
      ({ output_index }) => output_index === 1,
    );
    const reply = createGuard().reopen({ carry });
    expect([...rest.flatMap((event) => reply.push(event)), ...reply.end()]).toEqual([]);
  });
});
