import { patch } from "../../json/lossless.js";
import type { JsonObject } from "../../json/values.js";
import { editParameters, editSubschemas, referenced } from "../../tools/schemas.js";
import type { ToolRule } from "../rule.js";

/** References to references double in size at each step, so the copying has to end somewhere. */
const MAX_INLINED_SCHEMAS = 5000;

export const inlineRefs: ToolRule = {
  id: "inline-refs",
  summary: "Replace each local `$ref` in a function's schema by the schema that it points to.",
  problem: "The backend does not follow `$ref`",
  remedy: "the references were written out",
  rewrite: (tool) => editParameters(tool, inline),
};

function inline(root: JsonObject): JsonObject {
  let budget = MAX_INLINED_SCHEMAS;

  function expand(schema: JsonObject, within: readonly JsonObject[]): JsonObject {
    if (within.length > 1) budget--;
    const target = referenced(schema, root);
    const own = editSubschemas(withoutDefinitions(schema), (part) => expand(part, within));
    if (!target) return own;
    const beside = patch(own, { $ref: undefined });
    // A recursive schema has no finite form: from here on only its type is given.
    if (within.includes(target) || budget <= 0) return patch(beside, { type: target.type });
    return patch(expand(target, [...within, target]), beside);
  }

  return expand(root, [root]);
}

const withoutDefinitions = (schema: JsonObject): JsonObject =>
  patch(schema, { $defs: undefined, definitions: undefined });
