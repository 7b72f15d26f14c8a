import {
  assistantMessage,
  functionTool,
  reasoning,
  request,
  response,
  userMessage,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { open } from "../support/reply.js";

/** 1,000 words. */
const text = "Never push branches without asking. ".repeat(200);
const long = [userMessage(text)];
const tool = functionTool("read", { description: text });
const short = userMessage("Go.");

function findingsOf(fields: object, usage: object | null) {
  const { reply, findings } = open({ request: request({ input: [short], ...fields }) });
  const sent = response([assistantMessage("Done.")], { usage });
  expect(reply.respond(sent).status).toBe("completed");
  return findings.filter(({ rule }) => rule === "unread-prompt");
}

test.each<[string, object]>([
  ["instructions", { instructions: text }],
  ["a developer message", { input: [{ role: "developer", content: text }, short] }],
  ["a tool's output", { input: [{ type: "function_call_output", call_id: "a", output: text }] }],
  ["tools", { tools: [tool] }],
  ["a group", { tools: [{ type: "namespace", name: "files", tools: [tool] }] }],
  ["additional tools", { input: [{ type: "additional_tools", tools: [tool] }, short] }],
])("reports a server that skipped %s", (_, fields) => {
  expect(findingsOf(fields, { input_tokens: 40 })).toEqual([
    {
      rule: "unread-prompt",
      action: "reported",
      message: expect.stringContaining("callward doctor"),
    },
  ]);
  expect(findingsOf(fields, { input_tokens: 900 })).toEqual([]);
});

test.each<[object | null]>([
  [null],
  [{ input_tokens: 0 }],
  [{ input_tokens: 40, input_tokens_details: { cached_tokens: 1200 } }],
  [{ input_tokens: 40, cache_creation_input_tokens: 1200 }],
  [{ input_tokens: 40, output_tokens: 5, total_tokens: 1245 }],
])("leaves the usage %j", (usage) => {
  expect(findingsOf({ input: long }, usage)).toEqual([]);
});

test.each<[string, object]>([
  ["a chain", { input: long, previous_response_id: "resp_0" }],
  ["truncation", { input: long, truncation: "auto" }],
  ["a server's compaction", { input: long, context_management: [{ type: "compaction" }] }],
  ["what came before a compaction", { input: [...long, { type: "compaction" }, short] }],
  ["reasoning", { input: [reasoning(text), assistantMessage(`<think>${text}</think>`), short] }],
  ["an image", { input: [{ role: "user", content: [{ type: "input_image", image_url: text }] }] }],
  ["a deferred tool", { tools: [{ ...tool, defer_loading: true }] }],
  ["tools that cannot be called", { tools: [tool], tool_choice: "none" }],
  ["a short prompt", { instructions: text.slice(0, 1000) }],
])("does not count %s", (_, fields) => {
  expect(findingsOf(fields, { input_tokens: 40 })).toEqual([]);
});

test.each([
  ["Hindi, at a token a word", "हिन्दी किताबें ", 2],
  ["Thai, at a token a word", "สวัสดีครับ", 2],
  ["digits, at four characters a token", "1 2 ", 1],
  ["blanks", " ".repeat(64), 1],
])("leaves %s", (_, piece, tokens) => {
  expect(findingsOf({ instructions: piece.repeat(1000) }, { input_tokens: tokens * 1000 })).toEqual(
    [],
  );
});
