import {
  applyPatch,
  execCommand,
  readStory,
  reasoning,
  replayOf,
  response,
  streamEvents,
  type Item,
  type StreamEvent,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import {
  ADDED,
  callIds,
  deliver,
  DONE,
  doneItems,
  endingWith,
  expectSameObjects,
  finalOutput,
  fixes,
  onlyStreamRules,
  open,
  stream,
  without,
} from "../support/reply.js";

const push = execCommand("git push");
const replay = replayOf(push);
const other = execCommand("ls");
const whole = response([push, replay, other]);
const sent = streamEvents(whole);
const kept = callIds([push, other]);
/** Shows what the engine alone makes of an odd stream. */
const unrepaired = (events: readonly StreamEvent[]) => stream(events, onlyStreamRules());

describe("a replay is hidden", () => {
  test.each(["completed", "incomplete", "failed"])("from response.%s", (status) => {
    expect(callIds(readStory(stream(streamEvents({ ...whole, status })).events))).toEqual(kept);
  });

  test("when it has the first copy's ids and output_index", () => {
    const healthy = streamEvents([push, other]);
    const copy = structuredClone(healthy.filter(({ output_index }) => output_index === 0));
    const odd = healthy.toSpliced(2 + copy.length, 0, ...copy);
    expectSameObjects(unrepaired(odd).events, healthy);
    expect(callIds(readStory(stream(odd).events))).toEqual(kept);
  });

  test("when only its done event comes twice", () => {
    const healthy = streamEvents([push]);
    const copy = structuredClone(healthy.slice(-2, -1));
    const odd = healthy.toSpliced(-1, 0, ...copy);
    expectSameObjects(unrepaired(odd).events, healthy);
    expect(readStory(stream(odd).events)).toHaveLength(1);
  });

  test.each<[string, StreamEvent[]]>([
    ["added events", sent.filter(({ type }) => type !== ADDED)],
    ["output_index", sent.map((event) => without(event, "output_index"))],
    ["item_id", sent.map((event) => without(event, "item_id"))],
    ["either", sent.map((event) => without(event, "output_index", "item_id"))],
    ["a terminal output", endingWith(sent, { output: [] })],
    ["a terminal event", sent.slice(0, -1)],
  ])("in a stream without %s", (_, odd) => {
    expect(callIds(doneItems(stream(odd).events))).toEqual(kept);
    const { events } = unrepaired(odd);
    const numbers = (list: StreamEvent[]) => list.map((event) => event.sequence_number);
    const replayed = numbers(sent.filter(({ output_index }) => output_index === 1));
    expect(numbers(events)).toEqual(numbers(odd).filter((number) => !replayed.includes(number)));
    expect(JSON.stringify(events)).not.toContain(replay.call_id);
  });

  test("when it is added but never done, also after an error event", () => {
    const odd = sent.filter(({ type, output_index }) => type !== DONE || output_index !== 1);
    expect(callIds(readStory(stream(odd).events))).toEqual(kept);
    expect(callIds(finalOutput(stream(odd.toSpliced(-1, 0, { type: "error" })).events))).toEqual(
      kept,
    );
  });

  test("from a running response", () => {
    const running = { type: "response.in_progress", response: { ...whole, status: "in_progress" } };
    const { events, findings } = stream(sent.toSpliced(-1, 0, running));
    expect(JSON.stringify(events)).not.toContain(replay.call_id);
    expect(fixes(findings)).toEqual(["dedupe"]);
  });

  test("when a completed response leaves its calls in_progress", () => {
    const stale = response([push, replay].map((call) => ({ ...call, status: "in_progress" })));
    expect(open().reply.respond(stale).output).toHaveLength(1);
  });

  test("when it is announced without a name", () => {
    const patch = applyPatch("a", "b");
    const odd = streamEvents([patch, replayOf(patch)]).map((event) =>
      event.type === ADDED && event.item && event.output_index
        ? { ...event, item: without(event.item, "name") }
        : event,
    );
    expect(readStory(stream(odd).events)).toHaveLength(1);
  });

  test("and the gap in output_index goes with it", () => {
    const gapped = sent.map((event) =>
      event.output_index ? { ...event, output_index: event.output_index + 1 } : event,
    );
    expect(callIds(readStory(stream(gapped).events))).toEqual(kept);
  });
});

test.each<[string, Item[], Item[], Item[]]>([
  ["adds a replay", [push], [push, replay], [push]],
  ["lists only the replay", [push, replay], [replay], [push]],
  ["has a new call where the replay was", [push, replay], [push, other], [push, other]],
  ["has a replay where another call was", [push, other], [push, replay], [push]],
  ["is in another order", [push, replay, other], [other, replay, push], [push, other]],
])("a terminal output that %s", (_, streamed, listed, wanted) => {
  const { events } = unrepaired(endingWith(streamEvents(streamed), { output: listed }));
  expect(callIds(finalOutput(events))).toEqual(callIds(wanted));
});

test("a finished call wins over an unfinished twin before it", () => {
  const odd = streamEvents([push, replay]).filter(
    ({ type, output_index }) => type !== DONE || output_index !== 0,
  );
  expect(callIds(readStory(unrepaired(odd).events))).toEqual([replay.call_id]);
  expect(readStory(stream(odd).events)).toHaveLength(1);
});

test("a second response on the stream starts afresh, unless it has the same id", () => {
  const again = (id: string) =>
    doneItems(
      stream([...streamEvents([push]), ...streamEvents(response([replay], { id }))]).events,
    );
  expect(again("resp_2")).toHaveLength(2);
  expect(again("resp_1")).toHaveLength(1);
});

test("items that are announced out of order pass as they are", () => {
  const odd = streamEvents([push, other]).map((event) =>
    event.output_index === undefined ? event : { ...event, output_index: 1 - event.output_index },
  );
  expectSameObjects(unrepaired(odd).events, odd);
});

const thought = reasoning("Again.");
test.each<[string, Item[], Item[]]>([
  ["goes if only hidden calls follow", [push, thought, replay], [push]],
  [
    "goes if other reasoning follows",
    [push, thought, replay, reasoning(), other],
    [push, reasoning(), other],
  ],
  ["stays if a call follows", [push, thought, replay, other], [push, thought, other]],
  ["stays if the backend itself ended on it", [push, replay, thought], [push, thought]],
])("reasoning near a hidden call %s", (_, items, wanted) => {
  expect(deliver(items).output).toMatchObject(wanted);
});

test("10,000 interleaved calls, or 10,000 deltas of one, come out whole", {
  timeout: 60_000,
}, () => {
  const many = Array.from({ length: 10_000 }, (_, at) =>
    execCommand(`${at}`, {}, { call_id: `call_${at}` }),
  );
  const unindexed = streamEvents(many, { interleave: true }).map((event) =>
    without(event, "output_index"),
  );
  for (const long of [
    unindexed,
    streamEvents([execCommand("x".repeat(10_000))], { deltaLength: 1 }),
  ]) {
    const { events } = unrepaired(long);
    expect(events.length).toBe(long.length);
    expect(events.every((event, at) => event === long[at])).toBe(true);
  }
});
