import {
  assistantMessage,
  codexTools,
  execCommand,
  functionCall,
  functionTool,
  parallelCall,
  request,
  type Item,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver, expectUntouched, fixes, without, type Setup } from "../support/reply.js";

const calls = [execCommand("make"), functionCall("view_image", { path: "a" })];

test.each([
  {},
  { name: "parallel" },
  { name: "parallel", namespace: "multi_tool_use" },
  { name: "functions.multi_tool_use.parallel" },
  { name: "functions.parallel" },
  { name: "multi_tool_use__parallel" },
  { name: "parallel", namespace: "parallel" },
  { namespace: "multi_tool_use" },
])("opens a wrapper spelled %o", (spelling) => {
  const { output, findings } = deliver([
    parallelCall(calls, spelling),
    assistantMessage("Started."),
  ]);
  expect(output).toMatchObject([
    ...calls.map((call) => without(call, "call_id")),
    { type: "message" },
  ]);
  expect(output.filter((item) => "namespace" in item)).toEqual([]);
  expect(fixes(findings)).toEqual(["open-parallel"]);
});

test("its calls are repaired and deduplicated like any other", () => {
  const patch = functionCall("apply_patch", { input: "+a" });
  const wait = functionCall("write_stdin", '{"session_id":9007199254740993.0}');
  expect(deliver([parallelCall([patch, wait, patch])]).output).toMatchObject([
    { type: "custom_tool_call", input: "+a" },
    { arguments: '{"session_id":9007199254740993}' },
  ]);
});

test("the first call keeps the item id that reasoning is tied to", () => {
  expect(deliver([parallelCall(calls, { id: "fc_wrapper" })]).output[0]?.id).toBe("fc_wrapper");
});

test.each<[string, Item, Setup?]>([
  [
    "is declared",
    parallelCall(calls),
    { request: request({ tools: [...codexTools(), functionTool("multi_tool_use.parallel")] }) },
  ],
  ["names an undeclared tool", parallelCall([...calls, functionCall("teleport")])],
  ["holds something other than calls", functionCall("parallel", { tool_uses: [null, 1] })],
  [
    "is cut off",
    functionCall("parallel", '{"tool_uses":[{"recipient_name":"functions.exec_command"'),
  ],
  ["is in another namespace", parallelCall(calls, { name: "parallel", namespace: "mcp__jobs" })],
])("leaves a wrapper that %s", (_, wrapper, setup) => expectUntouched([wrapper], setup));
