import {
  assistantMessage,
  classicRequest,
  customCall,
  execCommand,
  functionCall,
  reasoning,
  replayOf,
  request,
  response,
  streamEvents,
  type Item,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard, type CallRule } from "../src/index.js";
import { deliver, doneItems, open, type Setup, stream } from "./support/reply.js";

const push = execCommand("git push");
const withRule = (inspect: CallRule["inspect"]): Setup => ({
  callRules: [{ id: "mine", summary: "Mine.", inspect }],
});
const hide = withRule(() => ({ action: "hide", reason: "Not allowed." }));

test("a hidden call takes its reasoning with it, and is owed a stand-in", () => {
  const { output, findings, carry } = deliver([reasoning("Push."), push], hide);
  expect(output).toEqual([]);
  expect(findings).toEqual([
    { rule: "mine", action: "fixed", tool: "exec_command", message: "Not allowed; it was hidden." },
  ]);
  expect(
    open({ request: request({ previous_response_id: "resp_1", input: [] }), carry }).request,
  ).toMatchObject({
    input: [{ call_id: push.call_id, output: expect.stringContaining('"mine"') }],
  });
});

test.each([[{}], [{ call_id: "call_mine" }]])(
  "copies of a call with %j get ids of their own, and pass through dedupe",
  (ids) => {
    const split = withRule((call) => ({
      action: "replace",
      reason: "Split",
      calls: [call, { ...call, ...ids, arguments: '{"cmd":"ls"}' }, call],
    }));
    expect(deliver([push], split).output.map((call) => call.arguments)).toEqual([
      push.arguments,
      '{"cmd":"ls"}',
    ]);
  },
);

test("a rule sees the repaired call and the declared tools", () => {
  const seen: unknown[] = [];
  const watch = withRule(({ name }, { tools }) => void seen.push(name, tools[0]?.name));
  open(watch).reply.respond(response([functionCall("functions.view_image")]));
  expect(seen).toEqual(["view_image", "exec_command"]);
});

const builtIn = (type: string, action: unknown): Item => ({ type, call_id: "call_1", action });
const command = "git push -f";

test.each<[Item, string | undefined]>([
  [execCommand(command), command],
  [functionCall("functions.exec_command", { cmd: command }), command],
  [functionCall("write_stdin", { session_id: 1, chars: command }), command],
  [functionCall("shell", { command: ["bash", "-lc", command] }), command],
  [functionCall("shell", { command: command.split(" ") }), command],
  [builtIn("local_shell_call", { type: "exec", command: command.split(" ") }), command],
  [builtIn("shell_call", { commands: ["ls", command] }), `ls\n${command}`],
  [customCall("exec", `run("${command}")`), `run("${command}")`],
  [functionCall("codemode", { code: `run("${command}")` }), `run("${command}")`],
  ..."shell shell_command developer__shell execute_command bash powershell Bash Monitor run_shell_command"
    .split(" ")
    .map((name): [Item, string] => [functionCall(name, { command, description: "Push" }), command]),
  [functionCall("run_commands", { commands: ["ls", command] }), `ls\n${command}`],
  [functionCall("run_commands", { commands: [{ command: "git", args: ["push", "-f"] }] }), command],
  [functionCall("tool_call", { name: "run_shell_command", arguments: { command } }), command],
  [functionCall("tool_call", { name: "read_file", arguments: { command } }), undefined],
  [functionCall("Write", { file_path: "a.md", content: command }), undefined],
  [functionCall("developer__text_editor", { command: "view", path: "a" }), undefined],
  [functionCall("bash", { command }, { namespace: "mcp__party" }), undefined],
  [functionCall("write_stdin", { session_id: 1, chars: "" }), undefined],
  [functionCall("run_commands", { commands: [] }), undefined],
])("a rule gets the command of %j", (call, expected) => {
  const seen: unknown[] = [];
  const watch = withRule((_, context) => void seen.push(context.command));
  open({ ...watch, repeatable: ["*"] }).reply.respond(response([call]));
  expect(seen).toEqual([expected]);
});

test.each<[string, Setup]>([
  ["keeps", withRule(() => ({ action: "keep", reason: "Odd" }))],
  ["is in report mode", { ...hide, rules: { mine: "report" } }],
])("a rule that %s only reports", (_, setup) => {
  expect(deliver([push], setup)).toMatchObject({
    isUntouched: true,
    findings: [{ action: "reported" }],
  });
});

test.each<[string, () => unknown]>([
  ["throws", () => JSON.parse("git push")],
  ["is async", () => Promise.resolve(undefined)],
  ["gives an unknown action", () => ({ action: "swap", calls: [] })],
  ["replaces a call by a message", () => ({ action: "replace", calls: [assistantMessage("No.")] })],
])("a rule that %s refuses the call, and those after it", (_, inspect) => {
  const setup = withRule(inspect as CallRule["inspect"]);
  const { output, findings } = deliver([push, execCommand("ls")], setup);
  expect(output).toEqual([]);
  expect(findings[0]?.message).toMatch(/^The rule threw \w+Error/);
  expect(JSON.stringify(findings)).not.toContain("git push");
  expect(open(setup).reply.respond(response([push]))).toMatchObject({
    status: "failed",
    error: { code: "invalid_prompt", message: expect.stringMatching(/refused a call.*it threw/) },
  });
});

test("a listener that throws does not break the turn", () => {
  const { reply } = createGuard().open(classicRequest(), { onFinding: () => void JSON.parse("") });
  expect(reply.respond(response([push, replayOf(push)])).output).toHaveLength(1);
});

const refuse = withRule((call) =>
  call.call_id === push.call_id
    ? { action: "refuse", reason: `Ask first: ${String(call.arguments)}` }
    : undefined,
);

test("a refusal stops the call and those after it, and its reason is in no finding", () => {
  const [before, after] = [execCommand("git add ."), execCommand("git tag v1")];
  const { events, findings } = stream(streamEvents([before, push, after]), refuse);
  const error = {
    code: "invalid_prompt",
    message: expect.stringMatching(/"mine".*Ask first.*git push/),
  };
  expect(doneItems(events)).toMatchObject([before]);
  expect(events.at(-1)).toMatchObject({
    type: "response.failed",
    response: { error, output: [before] },
  });
  expect(open(refuse).reply.respond(response([push]))).toMatchObject({ status: "failed", error });
  expect(findings.map(({ action }) => action)).toEqual(["fixed", "fixed"]);
  expect(JSON.stringify(findings)).not.toContain("git");
});

test("a refusal in report mode fails nothing", () => {
  expect(deliver([push], { ...refuse, rules: { mine: "report" } })).toMatchObject({
    isUntouched: true,
    findings: [{ action: "reported" }],
  });
});
