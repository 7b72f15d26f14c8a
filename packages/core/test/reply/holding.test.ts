import {
  applyPatch,
  assistantMessage,
  customCall,
  execCommand,
  outputFor,
  parallelCall,
  readStory,
  reasoning,
  replayOf,
  request,
  streamEvents,
  type Item,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { deliver, expectSameObjects, open, type Setup, stream } from "../support/reply.js";

const push = execCommand("git push");
const patch = applyPatch("a", "b");

test.each<[string, Item[], boolean, Setup?]>([
  ["reasoning and text", [reasoning("Hm."), assistantMessage("Hello.")], true],
  ["the first patch", [reasoning("Hm."), patch], true],
  ["a second patch", [patch, applyPatch("c", "d")], false],
  ["a misnamed custom call", [customCall("functions.apply_patch", "+a")], false],
  ["a function call", [push], false],
  [
    "anything in a dry run",
    [push, reasoning("Hm."), replayOf(push), parallelCall([push])],
    true,
    { dryRun: true, profile: "functions-only" },
  ],
])("streams live or not: %s", (_, items, isLive, setup) => {
  const { reply } = open(setup);
  expect(streamEvents(items).every((event) => reply.push(event)[0] === event)).toBe(isLive);
});

test("a dry run reports, and owes the backend nothing", () => {
  const { findings, isUntouched, carry } = deliver([push, replayOf(push)], { dryRun: true });
  expect(isUntouched).toBe(true);
  expect(findings).toMatchObject([{ rule: "dedupe", action: "reported" }]);
  const next = request({ previous_response_id: "resp_1", input: [outputFor(push)] });
  expect(open({ request: next, carry }).request).toBe(next);
});

describe("during a hold", () => {
  const [created, , added, delta, ...rest] = streamEvents([push]);

  test.each([{ type: "error" }, { type: "response.completed" }])(
    "%j lets out what arrived, in order",
    (last) => {
      const { reply } = open();
      reply.push(created);
      expect([added, ": comment", delta].flatMap((event) => reply.push(event, 10))).toEqual([]);
      expect([reply.heldSize, reply.ignores('{"type":"response.output_text.delta"}')]).toEqual([
        30,
        false,
      ]);
      expectSameObjects(reply.push(last), [added, ": comment", delta, last]);
      expect(reply.heldSize).toBe(0);
    },
  );

  test("nothing comes out after fail", () => {
    const { reply } = open();
    reply.push(added);
    expect(reply.fail("Too much.")).toMatchObject({
      type: "response.failed",
      response: { error: { message: "Too much." } },
    });
    expect([...rest.flatMap((event) => reply.push(event)), ...reply.end()]).toEqual([]);
  });

  test("a keepalive goes out every 15 s, on the stream's lane", () => {
    let time = 0;
    const { reply } = open({ now: () => time });
    reply.push(created);
    reply.push(added);
    const due = [14_999, 15_000, 29_999, 30_000].map((now) => {
      time = now;
      return reply.push({ ...delta, stream_id: "lane" });
    });
    // It has the number of the last event sent, so a client that resumes from it loses nothing.
    const keepalive = { type: "keepalive", stream_id: "lane", sequence_number: 1 };
    expect(due).toEqual([[], [keepalive], [], [keepalive]]);
  });
});

test("a run of short hidden calls is kept alive too", () => {
  let time = 0;
  const { events } = stream(streamEvents(Array.from({ length: 9 }, () => push)), {
    now: () => (time += 1000),
  });
  expect(events.map(({ type }) => type)).toContain("keepalive");
  expect(readStory(events)).toHaveLength(1);
});
