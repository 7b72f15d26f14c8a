import { patch, removalOf } from "../../json/lossless.js";
import type { JsonObject } from "../../json/values.js";
import { editSubschemas } from "../../schema/subschemas.js";
import { editParameters } from "../../tools/declarations.js";
import type { ToolRule } from "../request-rule.js";

export const dropKeywords: ToolRule = {
  id: "drop-keywords",
  summary: "Remove the schema keywords that the profile lists, at every depth.",
  problem: "The backend does not take a keyword in this schema",
  remedy: "the keyword was removed",
  rewrite(tool, { dropKeywords: keywords }) {
    const removals = removalOf(keywords);
    const strip = (schema: JsonObject): JsonObject =>
      editSubschemas(patch(schema, removals), strip);
    return editParameters(tool, strip);
  },
};
