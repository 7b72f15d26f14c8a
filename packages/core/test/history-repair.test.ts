import { execCommand, outputFor, reasoning, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../src/index.js";
import { said, send } from "./support/request.js";

const guard = createGuard();
const call = execCommand("ls");
const broken = request({
  input: [outputFor(execCommand("gone")), reasoning("Hm."), call, said("Go.")],
});

test.each([
  ["missing-output", "No tool output found for function call c1."],
  ["missing-output", "No tool output found for custom tool call c1."],
  ["orphan-output", "No tool call found for function call output with call_id c1."],
  [
    "duplicate-items",
    "Duplicate item found with id msg_1. Remove duplicate items from your input and try again.",
  ],
  ["history-ids", "Invalid 'input[3].call_id': string too long."],
  ["history-ids", "function output call_id must not be empty"],
  ["history-calls", "Invalid 'input[877].name': string does not match pattern '^[a-zA-Z0-9_-]+$'."],
  ["history-calls", "failed to parse function call arguments: unexpected end of JSON input"],
  [
    "dangling-reasoning",
    "Item 'rs_1' of type 'reasoning' was provided without its required following item.",
  ],
  [
    "lost-reasoning",
    "Item 'msg_1' of type 'message' was provided without its required 'reasoning' item: 'rs_1'.",
  ],
  ["reasoning-nulls", "data did not match any variant of untagged enum ModelInput"],
  ["reasoning-text", "item['content'] is empty"],
  ["reasoning-encrypted", "Encrypted content is not supported."],
])("%s is brought in by: %s", (rule, refusal) => {
  expect(send(guard, request(), { refusal }).repairs).toContain(rule);
});

test.each([undefined, "The model does not exist."])(
  "a broken history goes as it is after the refusal %s",
  (refusal) => {
    const sent = send(guard, broken, { refusal });
    expect(sent.request).toBe(broken);
    expect(sent.repairs).toEqual([]);
  },
);

test("one refusal mends every general fault, and the thread keeps the repairs", () => {
  const { request: mended, repairs } = send(guard, broken, {
    refusal: "No tool output found for function call c1.",
  });
  expect(mended.input).toMatchObject([
    { role: "user" },
    reasoning("Hm."),
    call,
    { type: "function_call_output" },
    said("Go."),
  ]);
  expect(send(guard, broken, { repairs }).request).toEqual(mended);
});

test("a refusal does not bring in a rule that is turned off", () => {
  const body = request({ input: [call] });
  const without = createGuard({ rules: { "missing-output": "off" } });
  expect(
    send(without, body, { refusal: "No tool output found for function call c1." }).request,
  ).toBe(body);
});
