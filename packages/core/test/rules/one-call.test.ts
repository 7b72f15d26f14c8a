import { codexTools, execCommand, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver, expectUntouched } from "../support/reply.js";

const calls = [execCommand("make"), execCommand("make deploy")];
const asking = (parallel_tool_calls: boolean) =>
  request({ tools: codexTools(), parallel_tool_calls });
const dropping = { profile: "x", profiles: [{ name: "x", dropFields: ["parallel_tool_calls"] }] };

test("a client that takes one call at a time gets one, though the backend was not told", () => {
  const { output, carry } = deliver(calls, { ...dropping, request: asking(false) });
  expect(output).toMatchObject([calls[0]]);
  expect(carry).toMatchObject({ owed: [{ callId: calls[1]?.call_id, hiddenBy: "one-call" }] });
});

test("calls stay if the backend was told, or the client takes several", () => {
  expectUntouched(calls, { request: asking(false) });
  expectUntouched(calls, { ...dropping, request: asking(true) });
});
