import { testSchemaRule } from "../support/request.js";

const bounded = { type: "string", pattern: "a+", maxLength: 5000 };
const text = { type: "string" };

testSchemaRule("drop-keywords", {
  profile: { dropKeywords: ["pattern", "maxLength"] },
  changes: {
    "removes them at every depth": [
      {
        properties: { a: { items: { anyOf: [bounded] }, contains: bounded } },
        $defs: { B: bounded },
      },
      { properties: { a: { items: { anyOf: [text] }, contains: text } }, $defs: { B: text } },
    ],
  },
  leaves: {
    "a property of that name": [{ properties: { pattern: text }, required: ["pattern"] }],
    data: [{ default: bounded, enum: [bounded], additionalProperties: false }],
  },
});
