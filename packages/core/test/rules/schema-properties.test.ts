import { testSchemaRule } from "../support/request.js";

testSchemaRule("schema-properties", {
  changes: {
    "adds them": [{ type: "object" }, { type: "object", properties: {} }],
    "replaces null": [{ properties: null }, { properties: {} }],
  },
  leaves: {
    "an object further down": [{ properties: { a: { type: "object" } } }],
    "a function with no schema": [null],
  },
});
