import { patch } from "../../json/lossless.js";
import type { JsonObject } from "../../json/values.js";
import { editSubschemas } from "../../schema/subschemas.js";
import { editParameters } from "../../tools/declarations.js";
import type { ToolRule } from "../request-rule.js";

export const arrayItems: ToolRule = {
  id: "array-items",
  summary: "Give each array schema that has no `items` one that admits anything.",
  problem: "The backend needs `items` in the schema of an array",
  remedy: "an empty one was added",
  rewrite: (tool) => editParameters(tool, withItems),
};

function withItems(schema: JsonObject): JsonObject {
  const isArray = [schema.type].flat().includes("array");
  return editSubschemas(isArray ? patch(schema, { items: schema.items ?? {} }) : schema, withItems);
}
