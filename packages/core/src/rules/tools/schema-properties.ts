import { patch } from "../../json/lossless.js";
import { editParameters } from "../../tools/declarations.js";
import type { ToolRule } from "../request-rule.js";

export const schemaProperties: ToolRule = {
  id: "schema-properties",
  summary: "Give a function's schema an empty `properties` if it has none.",
  problem: "The backend needs `properties` in a schema",
  remedy: "an empty one was added",
  rewrite: (tool) =>
    editParameters(tool, (schema) => patch(schema, { properties: schema.properties ?? {} })),
};
