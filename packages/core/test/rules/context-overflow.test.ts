import { response, streamEvents } from "@callward/fixtures";
import { expect, test } from "vitest";
import { open, type Setup, stream } from "../support/reply.js";

const setup: Setup = { rules: { "context-overflow": "fix" } };
const code = "context_length_exceeded";
const message = "request (9000 tokens) exceeds the available context size (4096 tokens)";

test.each([
  ["an object", { error: { code: 400, type: "exceed_context_size_error", message } }],
  ["a string", { error: message }],
  ["no wrapper", { object: "error", message }],
  ["a detail", { detail: message }],
  [
    "a gateway's wrapper",
    {
      error: {
        message: "Provider error",
        metadata: { raw: JSON.stringify({ error: { message } }) },
      },
    },
  ],
])("recodes a refusal with %s, and keeps its words", (_, body) => {
  expect(open(setup).reply.refuse(body)).toMatchObject({
    error: { code, message: expect.stringContaining(message) },
  });
});

test("recodes a failed response and an error event", () => {
  const error = { code: "server_error", message };
  const failed = streamEvents(response([], { status: "failed", error }));
  expect(stream(failed, setup).events.at(-1)?.response?.error).toMatchObject({ code, message });
  expect(stream([{ type: "error", ...error }], setup).events).toEqual([
    { type: "error", code, message },
  ]);
});

test.each([
  { code, message: "Your input exceeds the context window of this model." },
  { code: "rate_limit_exceeded", message: "Please reduce the length of the messages." },
  { message: "Invalid 'tools[5].name': string too long." },
  { message: "max_output_tokens is too large: 99999." },
])("leaves %j alone", (error) => {
  const body = { error };
  expect(open(setup).reply.refuse(body)).toBe(body);
});

test.each([
  "The engine prompt length 40210 exceeds the max_model_len 32768.",
  "Input length (40210 tokens) exceeds the maximum allowed length (32762 tokens).",
  "prompt token count of 140210 exceeds the limit of 128000",
  "Range of input length should be [1, 129024]",
  "Prompt exceeds max length",
  "Input length 140210 exceeds the maximum allowed input length of 131040 tokens.",
])("knows the words: %s", (error) => {
  expect(open(setup).reply.refuse({ error })).toMatchObject({ error: { code } });
});

test("leaves the length of another part alone", () => {
  const body = { error: "The name of tool 3 exceeds the maximum length of 64." };
  expect(open(setup).reply.refuse(body)).toBe(body);
});
