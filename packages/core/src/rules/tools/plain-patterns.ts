import { patch } from "../../json/lossless.js";
import { asText, type JsonObject } from "../../json/values.js";
import { editSubschemas } from "../../schema/subschemas.js";
import { editParameters } from "../../tools/declarations.js";
import type { ToolRule } from "../request-rule.js";

export const plainPatterns: ToolRule = {
  id: "plain-patterns",
  summary: "Remove each `pattern` that has a lookahead or lookbehind.",
  problem: "The backend does not take a lookaround in a `pattern`",
  remedy: "the pattern was removed",
  rewrite: (tool) => editParameters(tool, plain),
};

function plain(schema: JsonObject): JsonObject {
  const looksAround = /\(\?<?[=!]/.test(asText(schema.pattern) ?? "");
  return editSubschemas(looksAround ? patch(schema, { pattern: undefined }) : schema, plain);
}
