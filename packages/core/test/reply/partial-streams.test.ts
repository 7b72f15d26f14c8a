import { classicRequest, execCommand, replayOf, response, streamEvents } from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { ADDED, DONE, endingWith, expectSameObjects, stream } from "../support/reply.js";

const push = execCommand("git push");

test("a first stream with no response.created still gets its missing events", () => {
  const sent = streamEvents([push]).filter(({ type }) => type === DONE);
  const { events } = stream(sent, { profile: "chatgpt" });
  expect(events.map(({ type }) => type.replace(/.*_arguments./, ""))).toEqual([
    "response.created",
    ADDED,
    "delta",
    "done",
    DONE,
  ]);
});

test("a resumed read that stops halfway keeps the stand-ins that are owed", () => {
  const events = streamEvents([push, replayOf(push)]);
  const carry = stream(events, { request: classicRequest([], { store: true }) }).reply.carry();
  const reply = createGuard().reopen({ carry });
  reply.push(events[3]);
  expect(reply.carry()).toMatchObject({ owed: [{ callId: replayOf(push).call_id }] });
});

test("a terminal event that lists healthy calls in another order passes as it is", () => {
  const whole = response([push, execCommand("ls")]);
  const sent = endingWith(streamEvents(whole), { output: whole.output.toReversed() });
  expectSameObjects(stream(sent).events, sent);
});
