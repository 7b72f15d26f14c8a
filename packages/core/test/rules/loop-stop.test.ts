import {
  classicRequest,
  execCommand,
  execexecLoop,
  functionCall,
  outputFor,
  reasoning,
  request,
  response,
  streamEvents,
  userMessage,
  type Item,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver, expectUntouched, fixes, open, stream } from "../support/reply.js";

const lost = functionCall("teleport", { to: "a" });
const UNSUPPORTED = "unsupported call: teleport";
const UNPARSABLE = "failed to parse function arguments: invalid type";

const rounds = (count: number, call: Item, answer: string): Item[] =>
  Array.from({ length: count }, (_, at) => ({ ...call, call_id: `call_${at}` })).flatMap((each) => [
    each,
    outputFor(each, answer),
  ]);
const waiting = (yield_time_ms: unknown) => execCommand("make", { yield_time_ms });

test.each<[string, Item[], Item]>([
  ["unsupported", rounds(5, lost, UNSUPPORTED), lost],
  ["unparsable", rounds(5, waiting("soon"), UNPARSABLE), waiting("soon")],
])("ends the turn after five answers of %s", (_, history, call) => {
  const setup = { request: classicRequest(history) };
  const error = { code: "invalid_prompt", message: expect.stringContaining(`"${call.name}"`) };
  const { events, findings } = stream(streamEvents([reasoning("Again."), call]), setup);
  expect(events.slice(2)).toMatchObject([
    { type: "response.failed", response: { status: "failed", error, output: [] } },
  ]);
  expect(fixes(findings)).toEqual(["loop-stop"]);
  expect(open(setup).reply.respond(response([call]))).toMatchObject({ status: "failed", error });
});

test.each<[string, Item[], Item]>([
  ["four rejections", rounds(4, lost, UNSUPPORTED), lost],
  ["an undeclared tool that runs", rounds(9, lost, "ok"), lost],
  ["other arguments", rounds(5, lost, UNSUPPORTED), functionCall("teleport", { to: "b" })],
  ["a user message since", [...rounds(5, lost, UNSUPPORTED), userMessage("Try again.")], lost],
  ["a success since", [...rounds(5, lost, UNSUPPORTED), ...rounds(1, lost, "ok")], lost],
  ["arguments that the model has put right", rounds(5, waiting("soon"), UNPARSABLE), waiting(1000)],
])("lets the call pass with %s", (_, history, call) =>
  expectUntouched([call], { request: classicRequest(history) }),
);

test("a loop that a repair ends is not stopped", () => {
  const scenario = execexecLoop(5);
  expect(fixes(deliver(scenario.output, { request: scenario.request }).findings)).toEqual([
    "self-namespace",
  ]);
});

test("counts along a chain", () => {
  let { reply } = open();
  const statuses = Array.from({ length: 6 }, () => {
    const { status } = reply.respond(response([lost]));
    const next = request({ previous_response_id: "resp_1", input: [outputFor(lost, UNSUPPORTED)] });
    reply = open({ request: next, carry: reply.carry() }).reply;
    return status;
  });
  expect(statuses.indexOf("failed")).toBe(5);
});

test.each([
  "apply_patch verification failed: Failed to find expected lines in a.txt",
  "Script failed\nWall time 0.1 seconds\nOutput:\n\nScript error:\napply_patch verification failed: no",
  "Tool 'teleport' not found.",
  "Tool teleport not found",
  "Error: Unknown tool: teleport",
  "An error occurred while parsing tool arguments. Please try again with valid JSON.",
  "An error occurred while running the tool. Please try again. Error: Invalid JSON input for tool teleport",
  "The teleport tool was called with invalid arguments: [].",
  'Validation failed for tool "teleport":\n  - to: must be number',
  "Error: Failed to parse arguments: missing field `from`",
  "[teleport] Result:\nThe tool execution failed with the following error:\n<error>\nMissing value for required parameter 'from'.",
  "Error: Tool 'teleport' not found. Available tools: [tally]",
  'Invalid arguments for tool "teleport":\n- to: Expected number',
  "patch verification failed: no such file",
  '{"error":"Unknown tool: teleport"}',
  '{"error":"Tool call teleport was rejected before execution: AI_NoSuchToolError"}',
  '{"error":"Tool call teleport emitted invalid JSON arguments"}',
  '{"error":"✖ Invalid input"}',
  "<tool_use_error>Error: No such tool available: teleport</tool_use_error>",
  "<tool_use_error>InputValidationError: teleport failed due to the following issues:",
  'Tool "teleport" not found in registry. Tools must use the exact names.',
  "params must have required property 'from'",
])("knows the rejection %j, but not where an output quotes it", (answer) => {
  const { reply } = open({ request: classicRequest(rounds(5, lost, answer)) });
  expect(reply.respond(response([lost])).status).toBe("failed");
  expectUntouched([lost], { request: classicRequest(rounds(5, lost, `log.txt:\n${answer}`)) });
});

const UNEXPLAINED = "An error occurred while running the tool. Please try again.";

test.each<[Item, string]>([
  [lost, UNEXPLAINED],
  [execCommand("make"), UNEXPLAINED],
  [lost, '{"error":"Command failed"}'],
  [lost, "<tool_use_error>File has not been read yet.</tool_use_error>"],
])("a tool that ran and failed was not rejected: %#", (call, answer) =>
  expectUntouched([call], { request: classicRequest(rounds(9, call, answer)) }),
);

test("an unexplained error is a rejection if the arguments break the schema", () => {
  const { reply } = open({ request: classicRequest(rounds(5, waiting("soon"), UNEXPLAINED)) });
  expect(reply.respond(response([waiting("soon")])).status).toBe("failed");
});

test("counts input that Claude Code stored as unparsed", () => {
  const raw = '{"path" 1}';
  const stored = functionCall("view_image", { __unparsedToolInput: { raw, len: raw.length } });
  const answer = "<tool_use_error>InputValidationError: view_image was called with input that";
  const setup = { request: classicRequest(rounds(5, stored, answer)) };
  expect(open(setup).reply.respond(response([functionCall("view_image", raw)])).status).toBe(
    "failed",
  );
  expectUntouched([functionCall("view_image", { path: "a" })], setup);
});

test.each<[Item, string, Item]>([
  [lost, "Model tried to call unavailable tool 'teleport'.", functionCall("beam")],
  [
    functionCall("view_image", '{"path" 1}'),
    'Invalid input for tool view_image: JSON parsing failed: Text: {"path" 1}.\nError message: no colon',
    functionCall("view_image", { path: "a" }),
  ],
])("counts a call that opencode stored as one to `invalid`: %#", (call, error, other) => {
  const stored = functionCall("invalid", { tool: call.name, error });
  const answer = `The arguments provided to the tool are invalid: ${error}`;
  const setup = { request: classicRequest(rounds(5, stored, answer)) };
  expect(open(setup).reply.respond(response([call])).status).toBe("failed");
  expectUntouched([other], setup);
});
