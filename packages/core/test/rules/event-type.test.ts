import { assistantMessage, streamEvents } from "@callward/fixtures";
import { expect, test } from "vitest";
import { expectSameObjects, open, stream, without } from "../support/reply.js";

const healthy = streamEvents([assistantMessage("Hello.")]);
const begun = healthy.slice(0, 2);

test.each([
  [{ error: { message: "No.", code: 503 } }, "503"],
  [{ error: "No." }, null],
  [{ detail: "No." }, null],
  [{ object: "error", message: "No." }, null],
  [{ code: 429, message: "No." }, "429"],
  [{ type: "server_error", message: "No." }, null],
  [{ type: "response.error", error: { message: "No.", code: "busy" } }, "busy"],
  [{ type: "error", error: "No." }, null],
])("%j becomes an error event, and fails the response", (frame, code) => {
  expect(stream([...begun, frame]).events.slice(2)).toMatchObject([
    {
      type: "error",
      sequence_number: 2,
      error: { type: expect.any(String), code, message: "No." },
    },
    { type: "response.failed", response: { error: { message: "No." } } },
  ]);
});

test("an event with no type gets the name of its frame", () => {
  const { reply } = open();
  const events = healthy.flatMap((event) => reply.push(without(event, "type"), 0, event.type));
  expect(events).toMatchObject(healthy);
});

test("`response.done` becomes the terminal event that its status names", () => {
  const sent = healthy.with(-1, { ...healthy.at(-1), type: "response.done" });
  expect(stream(sent).events.at(-1).type).toBe("response.completed");
});

test.each([
  [{ type: "error", error: { message: "No.", code: "busy" } }],
  [{ type: "error", message: "No.", code: null }],
  [{ message: "Still here." }],
  [{ type: "ping", error: null }],
  [{ type: "response.mcp_call.failed" }],
])("leaves %j", (frame) => {
  const sent = [...begun, frame];
  expectSameObjects(stream(sent, { rules: { "foreign-events": "off" } }).events, sent);
});
