import { customTool, functionTool } from "@callward/fixtures";
import { testSchemaRule, testToolRule } from "../support/request.js";

const [text, count] = [{ type: "string" }, { type: "integer" }];
const object = (properties: object, ...required: string[]) => ({
  type: "object",
  properties,
  ...(required.length > 0 && { required }),
});

testSchemaRule("merge-root-union", {
  changes: {
    "requires only what every branch does": [
      { oneOf: [object({ id: text, a: text }, "id", "a"), object({ id: text, b: text }, "id")] },
      object({ id: text, a: text, b: text }, "id"),
    ],
    "requires all that allOf does": [
      { allOf: [object({ a: text }, "a"), object({ b: text }, "b")] },
      object({ a: text, b: text }, "a", "b"),
    ],
    "keeps every form of a property": [
      { anyOf: [object({ a: text }), object({ a: count })] },
      object({ a: { anyOf: [text, count] } }),
    ],
    "keeps the root's own properties": [
      { ...object({ a: text }, "a"), anyOf: [object({ b: text }), { type: "null" }] },
      object({ a: text, b: text }, "a"),
    ],
    "reads a branch through its reference": [
      { oneOf: [{ $ref: "#/$defs/A" }], $defs: { A: object({ a: text }, "a") } },
      { ...object({ a: text }, "a"), $defs: { A: object({ a: text }, "a") } },
    ],
    "leaves no reference into a branch that is gone": [
      { anyOf: [object({ a: text }), object({ b: { $ref: "#/anyOf/0/properties/a" } })] },
      object({ a: text, b: text }),
    ],
  },
  leaves: { "a union further down": [object({ a: { oneOf: [text, count] } })] },
});

testToolRule("merge-root-union", {
  changes: {
    "ends strict mode": [
      [functionTool("f", { strict: true, parameters: { oneOf: [object({ a: text })] } })],
      [functionTool("f", { strict: false, parameters: object({ a: text }) })],
    ],
  },
  leaves: { "a custom tool": [[customTool("f", { parameters: { oneOf: [] } })]] },
});
