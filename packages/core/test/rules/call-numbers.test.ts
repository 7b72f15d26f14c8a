import { functionCall, functionTool, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver, expectUntouched, fixes } from "../support/reply.js";

const properties = {
  timeout_ms: { type: "number" },
  ratio: { type: "number" },
  lines: { type: ["integer", "null"] },
  label: { type: "string" },
  either: { anyOf: [{ type: "string" }, { type: "integer" }] },
  rows: { type: "array", items: { type: "object", properties: { id: { type: "integer" } } } },
};
const setup = {
  request: request({ tools: [functionTool("f", { parameters: { type: "object", properties } })] }),
};

test.each([
  ['{"ratio":"1.5"}', '{"ratio":1.5}'],
  ['{ "lines": 1000.0, "label": "7" }', '{ "lines": 1000, "label": "7" }'],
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
  '{"lines":1.0',
])("leaves %s", (sent) => expectUntouched([functionCall("f", sent)], setup));
