import {
  assistantMessage,
  execCommand,
  reasoning,
  request,
  response,
  streamEvents,
  userMessage,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { doneItems } from "../support/reply.js";
import { send } from "../support/request.js";

const guard = createGuard({ profile: "ollama" });
const words = (count: number) => userMessage("word ".repeat(count));

/** The error's code and the number of calls that the client gets, in a context of 4,096 tokens. */
function outcome(
  input: object[],
  input_tokens: number,
  last?: object,
  items = [execCommand("ls")],
) {
  const { reply } = send(guard, request({ input }), {
    promptLimits: () => ({ contextSize: 4096, last }),
  });
  const usage = { input_tokens, output_tokens: 1, total_tokens: input_tokens + 1 };
  const events = streamEvents(response(items, { usage })).flatMap((event) => reply.push(event));
  return [
    events.at(-1)?.response?.error?.code,
    doneItems(events).filter((item) => item.call_id).length,
  ];
}

test("a prompt that fills the context fails the turn, with or without calls", () => {
  expect(outcome([words(5000)], 4096)).toEqual(["invalid_prompt", 0]);
  expect(outcome([words(5000)], 4095, undefined, [assistantMessage("Hi.")])).toEqual([
    "invalid_prompt",
    0,
  ]);
});

test("a thread that lost old messages gets the code after which a client compacts", () => {
  expect(outcome([words(5000), words(10)], 3000)).toEqual(["context_length_exceeded", 0]);
  const last = { words: 2000, tokens: 3500 };
  expect(outcome([words(2000), words(600)], 3900, last)).toEqual(["context_length_exceeded", 0]);
});

test("a prompt that fits is answered", () => {
  expect(outcome([words(3000)], 4000)).toEqual([undefined, 1]);
  expect(outcome([words(2000), words(300)], 3900, { words: 2000, tokens: 3500 })).toEqual([
    undefined,
    1,
  ]);
  // The server was started again with a larger context.
  expect(outcome([words(5000)], 6000)).toEqual([undefined, 1]);
});

test("a template that drops the last round's reasoning has lost no message", () => {
  const input = [
    words(2000),
    reasoning("thought ".repeat(300)),
    assistantMessage("Done."),
    words(200),
  ];
  expect(outcome(input, 3600, { words: 2000, tokens: 3700 })).toEqual([undefined, 1]);
});
