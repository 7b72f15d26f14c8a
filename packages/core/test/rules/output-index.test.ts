import { assistantMessage, execCommand, streamEvents } from "@callward/fixtures";
import { expect, test } from "vitest";
import { expectSameObjects, fixes, stream, without, type Setup } from "../support/reply.js";

const setup: Setup = { rules: { "output-index": "fix" } };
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

test("leaves the backend's own indexes, gaps included", () => {
  const sent = streamEvents(items).map((event) =>
    event.output_index ? { ...event, output_index: event.output_index * 2 } : event,
  );
  expectSameObjects(stream(sent, setup).events, sent);
});
