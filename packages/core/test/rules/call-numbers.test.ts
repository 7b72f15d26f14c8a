import { functionCall, functionTool, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver, expectUntouched, fixes } from "../support/reply.js";

const properties = {
  timeout_ms: { type: "number" },
  ratio: { type: "number" },
  lines: { type: ["integer", "null"] },
  label: { type: "string" },
  either: { anyOf: [{ type: "string" }, { type: "integer" }] },
  pair: { prefixItems: [{ type: "string" }, { type: "integer" }], items: { type: "number" } },
  oldPair: { items: [{ type: "string" }], additionalItems: { type: "integer" } },
  ids: {
    patternProperties: { _id$: { type: "string" } },
    additionalProperties: { type: "integer" },
  },
  slow: {
    patternProperties: { "^(a+)+$": { type: "string" } },
    additionalProperties: { type: "integer" },
  },
  open: { anyOf: [{ properties: { n: { type: "integer" } } }, { type: "object" }] },
  nullable: { anyOf: [{ properties: { n: { type: "integer" } } }, { type: "null" }] },
  both: { allOf: [{ properties: { n: { type: "integer" } } }, { properties: { m: {} } }] },
  tree: { $ref: "#" },
  loop: { anyOf: [{ $ref: "#/properties/loop" }, { $ref: "#/properties/loop" }] },
  rows: { type: "array", items: { type: "object", properties: { id: { type: "integer" } } } },
};
const setup = {
  request: request({ tools: [functionTool("f", { parameters: { type: "object", properties } })] }),
};

test.each([
  ['{"ratio":"1.5"}', '{"ratio":1.5}'],
  ['{ "lines": 1000.0, "label": "7" }', '{ "lines": 1000, "label": "7" }'],
  ['{"pair":["1","2","3.5"]}', '{"pair":["1",2,3.5]}'],
  ['{"oldPair":["1","2"]}', '{"oldPair":["1",2]}'],
  ['{"ids":{"a_id":"1","n":"2"}}', '{"ids":{"a_id":"1","n":2}}'],
  ['{"nullable":{"n":"1"},"both":{"n":"2"}}', '{"nullable":{"n":1},"both":{"n":2}}'],
  ['{"tree":{"tree":{"lines":"1"}}}', '{"tree":{"tree":{"lines":1}}}'],
  ['{"timeout_ms":1e3}', '{"timeout_ms":1000}'],
  ['{"timeout_ms":"1000.0"}', '{"timeout_ms":1000}'],
  [
    '{"rows":[{"id":"9007199254740993"},{"id":2.0}]}',
    '{"rows":[{"id":9007199254740993},{"id":2}]}',
  ],
])("rewrites %s", (sent, wanted) => {
  const { output, findings } = deliver([functionCall("f", sent)], setup);
  expect(output).toMatchObject([{ arguments: wanted }]);
  expect(fixes(findings)).toEqual(["call-numbers"]);
});

test.each([
  '{"ratio":2.0}',
  '{"lines":1.5}',
  '{"timeout_ms":0.5}',
  '{"label":"7.0"}',
  '{"either":"7"}',
  '{"lines":"007"}',
  '{"lines":1e999999}',
  '{"unknown":"7"}',
  '{"open":{"n":"7"}}',
  `{"slow":{"${"a".repeat(60)}!":"7"}}`,
  '{"loop":{"a":"7"}}',
  '{"max_tokens":1.0}',
  '{"lines":1.0',
])("leaves %s", (sent) => expectUntouched([functionCall("f", sent)], setup));

test("long arguments under a wide union are left alone", () => {
  const anyOf = Array.from({ length: 20_000 }, () => ({ type: "string" }));
  const parameters = { properties: { rows: { items: { anyOf } } } };
  const rows = Array.from({ length: 20_000 }, () => "1");
  const tools = [functionTool("f", { parameters })];
  expect(deliver([functionCall("f", { rows })], { request: request({ tools }) }).isUntouched).toBe(
    true,
  );
});
