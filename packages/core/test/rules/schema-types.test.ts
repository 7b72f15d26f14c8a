import { testSchemaRule } from "../support/request.js";

const holding = (a: object) => ({ type: "object", properties: { a } });
const anyOf = (...types: string[]) => ({ anyOf: types.map((type) => ({ type })) });

testSchemaRule("schema-types", {
  changes: {
    "reads a type from an enum": [
      holding({ enum: ["x"] }),
      holding({ enum: ["x"], type: "string" }),
    ],
    "lists the types of a mixed enum": [
      holding({ enum: [1, null] }),
      holding({ enum: [1, null], ...anyOf("number", "null") }),
    ],
    "lists every type where anything goes": [
      holding({}),
      holding(anyOf("string", "number", "boolean", "object", "array", "null")),
    ],
    "moves a type into the branches of a union": [
      holding({ type: "string", anyOf: [{ maxLength: 1 }, { type: "null" }] }),
      holding({ anyOf: [{ maxLength: 1, type: "string" }, { type: "null" }] }),
    ],
  },
  leaves: {
    "a union": [holding(anyOf("string", "null"))],
    "a reference": [holding({ $ref: "#/$defs/a" })],
  },
});
