import {
  assistantMessage,
  execCommand,
  functionCall,
  functionTool,
  outputFor,
  reasoning,
  request,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../src/index.js";
import { said, send } from "./support/request.js";

const guard = createGuard();
const call = execCommand("ls");
const broken = request({
  input: [outputFor(execCommand("gone")), reasoning("Hm."), call, said("Go.")],
});

const hm = reasoning("Hm.", { id: "rs_1" });
const hi = assistantMessage("Hi.", { id: "msg_1" });
const long = { ...call, call_id: "c".repeat(99) };
const withCall = (fields: object) => [{ ...call, ...fields }, outputFor({ ...call, ...fields })];

test.each([
  ["missing-output", "No tool output found for function call c1.", [call]],
  ["missing-output", "No tool output found for custom tool call c1.", [call]],
  [
    "orphan-output",
    "No tool call found for function call output with call_id c1.",
    [outputFor(call)],
  ],
  [
    "duplicate-items",
    "Duplicate item found with id msg_1. Remove duplicate items from your input and try again.",
    [hi, hi],
  ],
  ["history-ids", "Invalid 'input[0].call_id': string too long.", [long, outputFor(long)]],
  ["history-ids", "function output call_id must not be empty", withCall({ call_id: "" })],
  [
    "history-calls",
    "Invalid 'input[877].name': string does not match pattern '^[a-zA-Z0-9_-]+$'.",
    withCall({ name: "a.b" }),
  ],
  [
    "history-calls",
    "failed to parse function call arguments: unexpected end of JSON input",
    withCall({ arguments: "{" }),
  ],
  [
    "dangling-reasoning",
    "Item 'rs_1' of type 'reasoning' was provided without its required following item.",
    [hm],
  ],
  [
    "lost-reasoning",
    "Item 'msg_1' of type 'message' was provided without its required 'reasoning' item: 'rs_1'.",
    [hi],
  ],
  [
    "reasoning-nulls",
    "data did not match any variant of untagged enum ModelInput",
    [{ ...hm, content: null }, hi],
  ],
  ["reasoning-text", "item['content'] is empty", [{ ...hm, content: [] }, hi]],
  [
    "reasoning-encrypted",
    "Encrypted content is not supported.",
    [{ ...hm, encrypted_content: "x" }, hi],
  ],
])("%s is brought in by: %s", (rule, refusal, input) => {
  const { findings } = send(guard, request({ input }), { refusal });
  expect(findings).toContainEqual(expect.objectContaining({ rule, action: "fixed" }));
});

test.each([undefined, "The model does not exist."])(
  "a broken history goes as it is after the refusal %s",
  (refusal) => {
    const sent = send(guard, broken, { refusal });
    expect(sent.request).toBe(broken);
    expect(sent.memories.thread?.repairs).toBeUndefined();
  },
);

test("one refusal repairs every general fault, and the thread keeps the repairs", () => {
  const { request: repaired, memories } = send(guard, broken, {
    refusal: "No tool output found for function call c1.",
  });
  expect(repaired.input).toMatchObject([
    { role: "user" },
    reasoning("Hm."),
    call,
    { type: "function_call_output" },
    said("Go."),
  ]);
  expect(send(guard, broken, { memories }).request).toEqual(repaired);
});

test("a refusal does not bring in a rule that is turned off", () => {
  const body = request({ input: [call] });
  const without = createGuard({ rules: { "missing-output": "off", learn: "off" } });
  expect(
    send(without, body, { refusal: "No tool output found for function call c1." }).request,
  ).toBe(body);
});

const thought = reasoning("Hm.", { id: "rs_secret" });
const answer = assistantMessage("Hi.", { id: "msg_secret" });
const first = execCommand("a", {}, { call_id: "call_secret" });
const second = execCommand("b", {}, { call_id: "call_secret" });
const dotted = functionCall("a.b", {});
const dangling = (id: string) =>
  `Item '${id}' of type 'reasoning' was provided without its required following item.`;

test.each([
  [
    "Duplicate function_call for call_id 'call_secret'.",
    { input: [first, outputFor(first), second, outputFor(second)] },
  ],
  [
    "Invalid 'input[0].name': a secret pattern",
    { tools: [functionTool("a.b")], input: [dotted, outputFor(dotted)] },
  ],
  [dangling("rs_secret"), { input: [thought, answer] }],
  [
    "Item 'msg_secret' of type 'message' was provided without its required 'reasoning' item: 'rs_0'.",
    { input: [thought, answer] },
  ],
  [
    "Duplicate item found with id msg_secret. Remove duplicate items from your input and try again.",
    { previous_response_id: "resp_1", input: [answer, said("Go.")] },
  ],
  ["No tool output found for function call call_secret.", { input: [{ ...first, async: true }] }],
  [
    "No tool output found for function call call_secret.",
    { input: [first, { type: "item_reference", id: "fc_2" }] },
  ],
  [
    "function output call_id must not be empty",
    { input: [{ type: "function_call_output", name: "notify", output: "Built." }] },
  ],
])("the next turn is repaired without the text of: %s", (refusal, fields) => {
  const body = request(fields);
  const { request: repaired, memories } = send(guard, body, { refusal });
  expect(repaired).not.toEqual(body);
  expect(send(guard, body, { memories }).request).toEqual(repaired);
  expect(JSON.stringify(memories)).not.toContain("secret");

  const repairs = memories.thread.repairs.filter((entry) => !entry.includes(":"));
  expect(send(guard, body, { memories: { thread: { version: 2, repairs } } }).request).toBe(body);
});

test("an item that a chain already held is sent once the request leaves the chain", () => {
  const chained = request({ previous_response_id: "resp_1", input: [answer] });
  const { memories } = send(guard, chained, {
    refusal: "Duplicate item found with id msg_secret.",
  });
  const whole = request({ input: [{ type: "item_reference", id: "msg_0" }, answer] });
  expect(send(guard, whole, { memories }).request).toBe(whole);
});
