import { functionCall, namespaceTool, replayOf, request, response } from "@callward/fixtures";
import { expect, test } from "vitest";
import { dedupeCalls } from "../src/index.js";
import { declare } from "./support/declare.js";
import { deliver, expectUntouched } from "./support/reply.js";

const each = (names: string, value: string): Record<string, string> =>
  Object.fromEntries(
    names
      .split(" ")
      .filter(Boolean)
      .map((name) => [name, value]),
  );

test.each([
  ["bash", "command", "description timeout"],
  ["edit", "filePath oldString newString", ""],
  ["write", "filePath content", ""],
  ["edit", "path oldText newText", ""],
  ["edit", "path edits", ""],
  ["write", "path content", ""],
  ["shell", "command", "timeout_secs"],
  ["developer__shell", "command", "timeout_secs"],
  ["edit", "path before after", ""],
  ["developer__text_editor", "command path", ""],
  ["execute_command", "command", "requires_approval timeout task_progress"],
  ["write_to_file", "absolutePath content", "task_progress"],
  ["replace_in_file", "path diff", "task_progress"],
  ["apply_patch", "input", "task_progress"],
  ["run_commands", "commands", ""],
  ["editor", "path new_text", ""],
  ["powershell", "command", "timeout"],
  ["codemode", "code", ""],
  ["edit", "path oldString newString", ""],
  ["patch", "patchText", ""],
  ["Bash", "command", "description timeout"],
  ["Edit", "file_path old_string new_string", ""],
  ["Write", "file_path content", ""],
  ["NotebookEdit", "notebook_path new_source", ""],
  ["SendMessage", "to message", "summary"],
  ["CronCreate", "cron prompt", ""],
  ["run_shell_command", "command", "description timeout"],
  ["edit", "file_path old_string new_string", ""],
  ["write_file", "file_path content", ""],
  ["notebook_edit", "notebook_path new_source", ""],
])("%s with %s runs once", (name, operative, volatile) => {
  const call = (value: string, other: string) =>
    functionCall(name, { ...each(operative, value), ...each(volatile, other) });
  const calls = [call("a", "1"), replayOf(call("a", "2")), call("b", "1")];
  const setup = {
    request: request({ tools: [declare(name, each(`${operative} ${volatile}`, "string"))] }),
  };
  expect(deliver(calls, setup).output).toMatchObject([calls[0], calls[2]]);
  expect(dedupeCalls(response(calls)).response.output).toMatchObject([calls[0], calls[2]]);
  expectUntouched(calls, { ...setup, repeatable: [name] });
});

test("a tool that only shares a name, one in a namespace, and a view are not guarded", () => {
  const tools = [
    declare("edit", each("text tone", "string")),
    declare("bash", each("guests", "string")),
    declare("execute_command", each("command device", "string")),
    declare("developer__text_editor", each("command path", "string")),
    namespaceTool("mcp__notes", [declare("write", each("path content", "string"))]),
  ];
  const calls = [
    functionCall("edit", { text: "a", tone: "dry" }),
    functionCall("bash", { guests: "3", command: "start" }),
    functionCall("execute_command", { command: "step", device: "arm" }),
    functionCall("developer__text_editor", { command: "view", path: "a" }),
    functionCall("write", { path: "a", content: "b" }, { namespace: "mcp__notes" }),
  ];
  expectUntouched([...calls, ...calls.map((call) => replayOf(call))], {
    request: request({ tools }),
  });
});
