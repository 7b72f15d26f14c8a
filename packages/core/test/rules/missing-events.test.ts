import {
  applyPatch,
  assistantMessage,
  execCommand,
  functionCall,
  readStory,
  reasoning,
  response,
  streamEvents,
  type StreamEvent,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import {
  ADDED,
  endingWith,
  expectSameObjects,
  fixes,
  onlyStreamRules,
  type Setup,
  stream,
  without,
} from "../support/reply.js";

const setup: Setup = onlyStreamRules("missing-events", "terminal-output");
const whole = response([
  assistantMessage("Hello there."),
  execCommand("make"),
  applyPatch("a", "b"),
]);
const healthy = streamEvents(whole);
const undone = (events: StreamEvent[]) => events.filter(({ type }) => !type.endsWith(".done"));

test.each([
  ["done events, from the terminal output", undone(healthy)],
  ["done events, from the deltas", endingWith(undone(healthy), { output: [] })],
  ["added events", healthy.filter(({ type, item_id }) => type !== ADDED && !item_id)],
  ["added events, ahead of the deltas", healthy.filter(({ type }) => type !== ADDED)],
  ["all events of a listed item", healthy.filter(({ output_index }) => output_index !== 2)],
])("adds %s", (_, sent) => {
  const { events, findings } = stream(sent, setup);
  expect(readStory(events)).toEqual(whole.output);
  expect(fixes(findings)).toContain("missing-events");
});

test("a call that it streams late moves to the end of the terminal output too", () => {
  const sent = endingWith(streamEvents(whole.output.slice(0, 1)), {
    output: [whole.output[1], whole.output[0]],
  });
  expect(readStory(stream(sent, setup).events)).toEqual(whole.output.slice(0, 2));
});

test("reasoning that was only listed stays before its item", () => {
  const sent = endingWith(healthy, { output: [reasoning(), ...whole.output] });
  expectSameObjects(stream(sent, setup).events, sent);
});

const cutShort = undone(streamEvents(response([execCommand("make")], { status: "incomplete" })));
test.each([
  ["the stream just ends", cutShort.slice(0, -1)],
  ["the response is incomplete", endingWith(cutShort, { output: [] })],
  [
    "only the event says that it is incomplete",
    endingWith(cutShort, { output: [], status: undefined }),
  ],
  [
    "the arguments are cut off",
    endingWith(undone(streamEvents([functionCall("exec_command", '{"cmd":"rm')])), { output: [] }),
  ],
])("never finishes a call when %s", (_, sent) =>
  expectSameObjects(stream(sent, setup).events, sent),
);

test("leaves a healthy stream, also one that is resumed within an item", () => {
  expectSameObjects(stream(healthy, setup).events, healthy);
  const reply = createGuard(setup).reopen();
  const rest = healthy.slice(-3);
  expectSameObjects(
    rest.flatMap((event) => reply.push(event)),
    rest,
  );
});

const LIFE = [reasoning("Let me see."), assistantMessage("Running it now."), execCommand("ls")];

test.each([
  /_part\.added$/,
  /_part\./,
  /(_text|arguments)\.done$/,
  /_part\.|(_text|arguments)\.done$/,
])("gives back the events of parts that match %s", (lost) => {
  const healthy = streamEvents(LIFE);
  const { events } = stream(
    healthy.filter(({ type }) => !lost.test(type)),
    { profile: "ollama" },
  );
  expect(events).toMatchObject(healthy.map((event) => without(event, "sequence_number", "part")));
});

test("finishes text before the call that shares its index, and lists it", () => {
  const healthy = streamEvents(LIFE.slice(1));
  const sent = endingWith(
    healthy
      .filter(({ type, output_index }) => !(output_index === 0 && type.endsWith(".done")))
      .map((event) => (event.output_index ? { ...event, output_index: 0 } : event)),
    { output: healthy.at(-1)?.response?.output.slice(1) },
  );
  const { events } = stream(sent, { profile: "ollama" });
  expect(events.map(({ type }) => type)).toEqual(healthy.map(({ type }) => type));
  expect(readStory(events)).toMatchObject(LIFE.slice(1));
});

test("gives text an item of its own where it comes under the index of reasoning", () => {
  const healthy = streamEvents(LIFE.slice(0, 2));
  const sent = healthy
    .filter(({ type, output_index }) => !(output_index === 1 && type.endsWith(".added")))
    .map((event) => (event.output_index ? { ...event, output_index: 0 } : event));
  expect(readStory(stream(sent, { profile: "ollama" }).events)).toMatchObject(LIFE.slice(0, 2));
});

test("finishes a part as the type that was streamed", () => {
  const healthy = streamEvents(LIFE.slice(1, 2));
  const sent = healthy.map((event) =>
    event.type === "response.content_part.done"
      ? { ...event, part: { type: "reasoning_text" } }
      : event,
  );
  expect(stream(sent, setup).events).toEqual(healthy);
});
