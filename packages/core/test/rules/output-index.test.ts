import { assistantMessage, execCommand, streamEvents } from "@callward/fixtures";
import { expect, test } from "vitest";
import {
  expectSameObjects,
  fixes,
  onlyStreamRules,
  type Setup,
  stream,
  without,
} from "../support/reply.js";

const setup: Setup = onlyStreamRules("output-index");
const items = [assistantMessage("Hello there."), execCommand("a"), execCommand("b")];

test.each([false, true])("adds it to every event of an item (interleaved: %s)", (interleave) => {
  const healthy = streamEvents(items, { interleave });
  const { events, findings } = stream(
    healthy.map((event) => without(event, "output_index")),
    setup,
  );
  expect(events).toEqual(healthy);
  expect(fixes(findings)).toEqual(["output-index"]);
});

test.each([
  ["leave gaps", (index: number) => 2 * index + 1],
  ["are all 0", () => 0],
])("numbers the items anew if their indexes %s", (_, indexFor) => {
  const healthy = streamEvents(items);
  const sent = healthy.map((event) =>
    event.output_index === undefined
      ? event
      : { ...event, output_index: indexFor(event.output_index) },
  );
  expect(stream(sent, setup).events).toEqual(healthy);
});

test("leaves sound indexes alone", () => {
  const sent = streamEvents(items, { interleave: true });
  expectSameObjects(stream(sent, setup).events, sent);
});
