import { applyPatch, execCommand, functionCall, outputFor, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { declare } from "../support/declare.js";
import { callIds, deliver, expectUntouched, fixes, open } from "../support/reply.js";

const command = (text: string, fields?: object) =>
  functionCall("exec_command", text, { ...fields });

test.each<[string, string, string[]]>([
  ["a trailing comma", '{"cmd":"echo ,}",\n}', ['{"cmd":"echo ,}"\n}']],
  ["a fence", '```json\n{"cmd":"echo ```"}\n```', ['{"cmd":"echo ```"}']],
  ["a fence on one line", '```{"cmd":"ls"}```', ['{"cmd":"ls"}']],
  [
    "equal objects",
    '{"tty":true, "cmd":"ls"}{"cmd":"ls","tty":true}',
    ['{"tty":true, "cmd":"ls"}'],
  ],
  [
    "an object that comes again after another",
    '{"cmd":"a"}{"cmd":"b"}{"cmd":"a"}',
    ['{"cmd":"a"}', '{"cmd":"b"}', '{"cmd":"a"}'],
  ],
  [
    "different objects",
    '{"cmd":"}{"}\n{"cmd":"b"},{"cmd":"c"}',
    ['{"cmd":"}{"}', '{"cmd":"b"}', '{"cmd":"c"}'],
  ],
  [
    "several faults",
    '```\n{"command":"ls","yield_time_ms":"5",}\n```',
    ['{"cmd":"ls","yield_time_ms":5}'],
  ],
])("repairs %s", (_, sent, wanted) => {
  const { output, findings } = deliver([command(sent)]);
  expect(output.map((call) => call.arguments)).toEqual(wanted);
  expect(new Set(callIds(output)).size).toBe(wanted.length);
  expect(fixes(findings)).toContain("call-syntax");
});

test("repairs a call to a lowered custom tool", () => {
  const { input } = applyPatch("a", "b");
  const sent = functionCall("apply_patch", `{"input":${JSON.stringify(input)},}`);
  expect(deliver([sent], { profile: "functions-only" }).output).toMatchObject([{ input }]);
});

test.each([
  ["a cut after a comma", '{"cmd":"rm -r build",'],
  ["a cut in the second object", '{"cmd":"ls"}{"cmd":"rm -r bu'],
  ["a cut before the second object", '{"cmd":"ls"},'],
  ["an open fence", '```json\n{"cmd":"ls"}'],
  ["words beside the fence", 'For example:\n```\n{"cmd":"ls"}\n```'],
  ["a comma with no value before it", '{"cmd":"ls","x":[,]}'],
  ["arguments that would still be invalid", '{"workdir":"/",}'],
  ["one invalid object of two", '{"cmd":"ls"}{"cmd":1}'],
])("leaves %s alone", (_, sent) => expectUntouched([command(sent)]));

test("leaves an unfinished call, an undeclared tool, and what may be the halves of a call", () => {
  const tools = [declare("list", { path: "string", depth: "integer" })];
  expectUntouched(
    [
      functionCall("list", '{"path":"a",}', { status: "incomplete" }),
      functionCall("unknown", '{"path":"a",}'),
      functionCall("list", '{"path":"a"}{"depth":1}'),
      functionCall("list", '{}{"path":"a"}'),
    ],
    { request: request({ tools }) },
  );
});

test("dedupe sees each part, and a chained backend gets one output for its call", () => {
  const glued = command('{"cmd":"a"}{"cmd":"b"}{"cmd":"c"}');
  const { output, carry } = deliver([execCommand("a"), glued]);
  expect(output.map((call) => call.arguments)).toEqual(
    ["a", "b", "c"].map((cmd) => `{"cmd":"${cmd}"}`),
  );
  const input = output.map((call, at) => outputFor(call, `result ${at}`));
  const next = open({ request: request({ previous_response_id: "resp_1", input }), carry });
  expect(next.request).toMatchObject({
    input: [
      input[0],
      { call_id: glued.call_id, output: expect.stringMatching(/result 1.*result 2/s) },
    ],
  });
});
