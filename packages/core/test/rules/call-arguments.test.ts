import { customCall, functionCall, response } from "@callward/fixtures";
import { expect, test } from "vitest";
import { parseJson } from "../../src/index.js";
import { deliver, expectUntouched, fixes, onlyStreamRules, open } from "../support/reply.js";

const call = (args: unknown, fields?: object) =>
  functionCall("view_image", "", { arguments: args, ...fields });

test.each([
  ["an object", { path: 'a "b"' }, '{"path":"a \\"b\\""}'],
  ["JSON encoded twice", JSON.stringify('{"path": "a"}'), '{"path": "a"}'],
  ["an empty string", "", "{}"],
  ["blanks", " \n", "{}"],
  ["null", null, "{}"],
])("repairs %s", (_, sent, wanted) => {
  const { output, findings } = deliver([call(sent)], onlyStreamRules());
  expect(output).toMatchObject([{ arguments: wanted }]);
  expect(fixes(findings)).toEqual(["call-arguments"]);
});

test.each([
  ["cut-off JSON", call('{"path":"a')],
  ["a call cut off before its arguments", call("", { status: "incomplete" })],
  ["a JSON string that holds no object", call('"a.png"')],
  ["a custom call with no input", customCall("apply_patch", "")],
])("leaves %s", (_, sent) => expectUntouched([sent]));

test.each(["incomplete", "in_progress"])(
  "does not complete an empty call in an %s response",
  (status) => {
    const sent = response([call("", { status: undefined })], { status });
    expect(open().reply.respond(sent)).toBe(sent);
  },
);

test("keeps the digits of arguments that came as an object", () => {
  const sent = parseJson(
    '{"output":[{"type":"function_call","call_id":"c","name":"f","arguments":{"n":9007199254740993}}]}',
  );
  expect(open().reply.respond(sent)).toMatchObject({
    output: [{ arguments: '{"n":9007199254740993}' }],
  });
});

test("arguments that are encoded twice are not opened if they hold more values than any model writes", () => {
  const dense = JSON.stringify(`{"a":[${"{},".repeat(200_000)}{}]}`);
  expect(deliver([functionCall("run", dense)]).output[0].arguments).toBe(dense);
});
