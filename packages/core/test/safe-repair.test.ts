import {
  customCall,
  customTool,
  execCommand,
  functionCall,
  parallelCall,
  request,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { declare } from "./support/declare.js";
import { deliver } from "./support/reply.js";

const tools = [
  declare("exec_command", { cmd: "string" }, ["cmd"]),
  declare("read_file", { path: "string" }),
  customTool("shell"),
];
const DIFF = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n rm -r build\n+ls\n";

function expectOnlyReported(call: object, fields = {}) {
  const { isUntouched, findings } = deliver([call], { request: request({ tools, ...fields }) });
  expect(isUntouched).toBe(true);
  expect(new Set(findings.map(({ action }) => action))).toEqual(new Set(["reported"]));
}

test.each([
  functionCall("exec_command", { patch: DIFF }),
  functionCall("exec_command", { patch: " rm -r build" }),
  functionCall("exec_command", { input: DIFF }),
  functionCall("exec_command", { command: "*** Begin Patch\n rm -r build" }),
  customCall("exec_command", DIFF),
  functionCall("shell", { patch: DIFF }),
])("no repair gives a patch to a shell: %j", (call) => expectOnlyReported(call));

const read = { type: "function", name: "read_file" };
const CHOICES = ["none", read, { type: "allowed_tools", mode: "auto", tools: [read] }];

test.each([
  functionCall("functions.exec_command", { cmd: "ls" }),
  execCommand("ls", {}, { namespace: "exec_command" }),
  functionCall("exec_command", '{"cmd":"ls",}'),
  parallelCall([functionCall("read_file", {}), execCommand("ls")]),
])("no repair reaches a tool that tool_choice rules out: %j", (call) => {
  for (const tool_choice of CHOICES) expectOnlyReported(call, { tool_choice });
});

test("a call to an allowed tool is repaired", () => {
  for (const tool_choice of CHOICES.slice(1)) {
    const { output } = deliver([functionCall("functions.read_file", {})], {
      request: request({ tools, tool_choice }),
    });
    expect(output).toMatchObject([{ name: "read_file" }]);
  }
});
