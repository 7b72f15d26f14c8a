import { execCommand, parallelCall, replayOf, streamEvents, toSse } from "@callward/fixtures";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { finalOutput, stream } from "../support/reply.js";

const push = execCommand("git push");
const items = [
  push,
  replayOf(push),
  parallelCall([execCommand("a"), execCommand("b")]),
  execCommand("c"),
];

// The SDK's accumulator throws on an index out of turn, or on an id that does not fit its item.
test.each([false, true])(
  "openai's stream() takes a rewritten stream (interleaved: %s)",
  async (interleave) => {
    const { events } = stream(streamEvents(items, { interleave }));
    const fetch = async () =>
      new Response(toSse(events), { headers: { "content-type": "text/event-stream" } });
    const client = new OpenAI({ apiKey: "placeholder", baseURL: "http://127.0.0.1/v1", fetch });
    const { output } = await client.responses
      .stream({ model: "gpt-5.5", input: "Go." })
      .finalResponse();
    expect(output).toHaveLength(4);
    expect(output).toMatchObject(finalOutput(events));
  },
);
