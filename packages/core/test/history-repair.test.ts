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
import { checkOptions } from "../src/options.js";
import { curesFor } from "../src/refusals/ladder.js";
import { planFor, settingsFrom } from "../src/settings.js";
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
  const body = request({ input: [functionCall("shell")] });
  const plan = planFor(settingsFrom(checkOptions({})), undefined);
  const cures = curesFor({ status: 400, body: refusal }, { request: body, body }, plan);
  expect(cures.flatMap(({ rules }) => rules)).toContain(rule);
});

test.each([undefined, "The model does not exist."])(
  "a broken history goes as it is after the refusal %s",
  (refusal) => {
    const sent = send(guard, broken, { refusal });
    expect(sent.request).toBe(broken);
    expect(sent.learned).toEqual([]);
  },
);

test("one refusal repairs every general fault, and the thread keeps the repairs", () => {
  const { request: repaired, learned: needs } = send(guard, broken, {
    refusal: "No tool output found for function call c1.",
  });
  expect(repaired.input).toMatchObject([
    { role: "user" },
    reasoning("Hm."),
    call,
    { type: "function_call_output" },
    said("Go."),
  ]);
  expect(send(guard, broken, { needs }).request).toEqual(repaired);
});

test("a refusal does not bring in a rule that is turned off", () => {
  const body = request({ input: [call] });
  const without = createGuard({ rules: { "missing-output": "off" } });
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
  const { request: repaired, learned: needs } = send(guard, body, { refusal });
  expect(repaired).not.toEqual(body);
  expect(send(guard, body, { needs }).request).toEqual(repaired);
  expect(JSON.stringify(needs)).not.toContain("secret");

  const untargeted = needs.map((each) => ({ ...each, targets: [] }));
  expect(send(guard, body, { needs: untargeted }).request).toBe(body);
});

test("an item that a chain already held is sent once the request leaves the chain", () => {
  const chained = request({ previous_response_id: "resp_1", input: [answer] });
  const { learned: needs } = send(guard, chained, {
    refusal: "Duplicate item found with id msg_secret.",
  });
  const whole = request({ input: [{ type: "item_reference", id: "msg_0" }, answer] });
  expect(send(guard, whole, { needs }).request).toBe(whole);
});
