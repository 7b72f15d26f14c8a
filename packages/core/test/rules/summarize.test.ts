import {
  assistantMessage,
  execCommand,
  functionTool,
  reasoning,
  request,
  response,
  streamEvents,
  userMessage,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { createGuard } from "../../src/index.js";

const asked = request({
  tools: [functionTool("read")],
  input: [userMessage("Go."), { type: "compaction_trigger" }],
});
const lowering = createGuard({ profile: "llama.cpp" });

function answer(chunks: object[]) {
  const { decoder, reply } = lowering.open(asked);
  return [...chunks.flatMap((chunk) => decoder.push(chunk)), ...decoder.end()].flatMap((event) =>
    reply.push(event),
  );
}

test("the model is asked for a summary, with the same tools and no leave to call them", () => {
  const { input, tools, tool_choice } = lowering.open(asked).request;
  expect([input.at(-1).role, tools, tool_choice]).toEqual(["user", asked.tools, "none"]);
});

describe.each([
  ["a stream", (done) => streamEvents(done)],
  ["JSON", (done) => [done]],
])("from %s", (_, form) => {
  test("the client gets one compaction, which any backend then reads", () => {
    const events = answer(
      form(response([reasoning("Hm."), assistantMessage("GIST"), execCommand("ls")])),
    );
    const items = events
      .filter(({ type }) => type === "response.output_item.done")
      .map(({ item }) => item);
    expect(items).toMatchObject([{ type: "compaction" }]);
    expect(events.at(-1).response).toMatchObject({ status: "completed", output: items });
    for (const profile of ["openai", "ollama", "chat-completions"] as const) {
      expect(createGuard({ profile }).open(request({ input: items })).outgoing.body).toMatch(
        /"user".*summary.*GIST/,
      );
    }
  });

  test.each([
    ["failed", response([execCommand("ls")])],
    ["incomplete", response([assistantMessage("Half of the")], { status: "incomplete" })],
  ])("no whole summary is no compaction: %s", (status, done) => {
    expect(answer(form(done)).at(-1).response).toMatchObject({ status, output: [] });
  });
});

test.each(["openai", "ollama"] as const)(
  "under %s the backend gets the trigger, unless it refuses that",
  (profile) => {
    const turn = createGuard({ profile }).open(asked);
    expect([turn.request.input.at(-1).type, turn.decoder]).toEqual([
      "compaction_trigger",
      undefined,
    ]);
    expect(turn.refused({ status: 400, body: "Nein." })).toBe(true);
    expect([turn.request.input.at(-1).role, typeof turn.decoder]).toEqual(["user", "object"]);
  },
);
