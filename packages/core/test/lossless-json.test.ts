import { execCommand } from "@callward/fixtures";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createGuard, dedupeCalls, parseJson, printJson } from "../src/index.js";

test.each([
  '{"b":1.0,"2":9007199254740993,"1":"\\u00e9"}',
  '[ 1e400, -0, "\\\\" ]',
  '{"__proto__":{"a":1},"a":1,"a":2}',
])("prints %s as it came", (text) => {
  expect(printJson(parseJson(text))).toBe(text);
});

test.each(["", "[DONE]", '{"a":'])("gives undefined for %j", (text) =>
  expect(parseJson(text)).toBeUndefined(),
);

test("an edit keeps the text of all that it does not touch", () => {
  const call = (id: string) =>
    `{ "type":"function_call", "call_id":"${id}", "name":"shell", "arguments":"{}", "n":1.0 }`;
  const text = (calls: string[]) => `{"9":1.50,"output":[${calls.join()}],"1":9007199254740993}`;
  expect(printJson(dedupeCalls(parseJson(text([call("a"), call("b")]))).response)).toBe(
    text([call("a")]),
  );
});

test.each([0, 4_000_000])(
  "refuses deep nesting, but not brackets in a string (%i of them)",
  (length) => {
    const text = `[["${"[".repeat(length)}"]]`;
    expect(parseJson(text, { maxDepth: 2 })).toHaveLength(1);
    expect(() => parseJson(text, { maxDepth: 1 })).toThrow("nested more than 1 deep");
  },
);

test("any JSON survives inside an edited document", () => {
  const push = JSON.stringify(execCommand("git push"));
  fc.assert(
    fc.property(fc.jsonValue(), fc.nat(2), (value, indent) => {
      const extra = JSON.stringify(value, null, indent);
      const edited = dedupeCalls(
        parseJson(`{"extra":${extra},"output":[${push},${push}]}`),
      ).response;
      expect(printJson(edited)).toBe(`{"extra":${extra},"output":[${push}]}`);
    }),
    { seed: 2 },
  );
});

const [LARGE, NEXT] = ["9223372036854775807", "9223372036854775806"];
const withSchema = (schema: string) =>
  `{"tools":[{"type":"function","name":"f","parameters":${schema}}]}`;

test.each([
  [
    "inline-refs",
    withSchema(
      `{"items":{"$ref":"#/$defs/a","maximum":${LARGE}},"$defs":{"a":{"$ref":"#/$defs/b","minimum":1.0},"b":{"maximum":${NEXT},"default":${NEXT}}}}`,
    ),
    `{"items":{"maximum":${LARGE},"default":${NEXT},"minimum":1.0}}`,
  ],
  [
    "merge-root-union",
    withSchema(
      `{"anyOf":[{"properties":{"a":{"const":${LARGE}}}},{"properties":{"a":{"const":${NEXT}}}}]}`,
    ),
    `{"a":{"anyOf":[{"const":${LARGE}},{"const":${NEXT}}]}}`,
  ],
  [
    "merge-root-union",
    withSchema(
      `{"anyOf":[{"properties":{"a":{},"b":{"$ref":"#/anyOf/0/properties/a","const":${LARGE}}}}]}`,
    ),
    `"b":{"const":${LARGE}}`,
  ],
  [
    "orphan-output",
    `{"input":[{"type":"shell_call_output","call_id":"c","output":[{"n":${LARGE}}]}]}`,
    `"text":"[{\\"n\\":${LARGE}}]"`,
  ],
])("%s keeps the digits of a number that it moves (%#)", (rule, sent, wanted) => {
  const guard = createGuard({ rules: { [rule]: "fix" } });
  expect(printJson(guard.open(parseJson(sent) as object).request)).toContain(wanted);
});
