import { merge, patch } from "../../json/lossless.js";
import { asList, asText, isObject, type JsonObject } from "../../json/values.js";
import { editSubschemas, referenced } from "../../schema/subschemas.js";
import { editParameters } from "../../tools/declarations.js";
import type { Budget, ToolRule } from "../request-rule.js";

/** References to references can double in size at each step, so copying needs a bound. */
const MAX_COPIED_FOR_TOOL = 200_000;
const MAX_COPIED_FOR_REQUEST = 2_000_000;
const MAX_NESTED_REFERENCES = 32;

export const inlineRefs: ToolRule = {
  id: "inline-refs",
  summary: "Replace each local `$ref` in a function's schema by the schema that it points to.",
  problem: "The backend does not follow `$ref`",
  remedy: "the references were written out",
  rewrite: (tool, _, budget) => editParameters(tool, (root) => withoutReferences(root, budget)),
};

export function withoutReferences(root: JsonObject, budget: Budget): JsonObject {
  const limit = Math.min(budget.copied + MAX_COPIED_FOR_TOOL, MAX_COPIED_FOR_REQUEST);

  /** @param within The schemas that are being written out around this one. */
  function expand(schema: JsonObject, within: readonly JsonObject[]): JsonObject {
    const bare = patch(schema, { $defs: undefined, definitions: undefined });
    const own = editSubschemas(bare, (part) => expand(part, within));
    if (!asText(schema.$ref)?.startsWith("#")) return own;
    const beside = patch(own, { $ref: undefined });
    const target = referenced(schema, root);
    if (!target) return beside;

    const isTooLarge = budget.copied > limit || within.length > MAX_NESTED_REFERENCES;
    // A recursive schema has no finite form: from here on only its type is given.
    if (within.includes(target) || isTooLarge) {
      return patch(beside, { type: beside.type ?? shortType(target) });
    }
    budget.copied += JSON.stringify(target).length;
    return extend(expand(target, [...within, target]), beside);
  }

  return expand(root, [root]);
}

/** The keywords beside a `$ref` apply as well as its target's, so their properties add up. */
function extend(target: JsonObject, beside: JsonObject): JsonObject {
  const sums: Record<string, unknown> = {};
  if (isObject(target.properties) && isObject(beside.properties)) {
    sums.properties = merge(target.properties, beside.properties);
  }
  if (target.required && beside.required) {
    sums.required = [...new Set([...asList(target.required), ...asList(beside.required)])];
  }
  return patch(merge(target, beside), sums);
}

/** A type is a word or a few. Anything longer would be a copy that the budget does not count. */
function shortType({ type }: JsonObject): unknown {
  const words = Array.isArray(type) && type.length <= 8 ? type : [type];
  return words.every((word) => typeof word === "string" && word.length <= 16) ? type : undefined;
}
