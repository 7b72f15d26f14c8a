import { digest } from "../../json/digest.js";
import { patch, removalOf } from "../../json/lossless.js";
import { holdsRoundedNumber } from "../../json/numbers.js";
import { asList, asObject, isObject, type JsonObject, objectsIn } from "../../json/values.js";
import { redeclare } from "../../tools/declarations.js";
import { alternativesOf, referenced, UNIONS } from "../../schema/subschemas.js";
import type { ToolRule } from "../request-rule.js";
import { withoutReferences } from "./inline-refs.js";

/** Some generators write a repeated part as a reference into the branch that had it first. */
const REFERENCE_INTO_BRANCH = /"\$ref":"#\/(any|one|all)Of\//;

export const mergeRootUnion: ToolRule = {
  id: "merge-root-union",
  summary: "Merge the branches of a union at the root of a function's schema into one object.",
  problem: "The backend does not take a union at the root of a schema",
  remedy: "the branches were merged",
  rewrite(tool, _, budget) {
    const { type, parameters: declared, strict } = tool.declaration;
    if (type !== "function" || !isObject(declared)) return undefined;
    if (!UNIONS.some((keyword) => keyword in declared)) return undefined;
    const wouldDangle = REFERENCE_INTO_BRANCH.test(JSON.stringify(declared));
    const root = wouldDangle ? withoutReferences(declared, budget) : declared;
    const required = alwaysRequired(root);
    const parameters = patch(root, {
      ...removalOf(UNIONS),
      type: "object",
      properties: mergedProperties(alternativesOf(root, root)),
      required: required.length > 0 ? required : undefined,
    });
    // Strict mode wants every property required, which no longer holds.
    return redeclare(tool, { parameters, strict: strict === true ? false : strict });
  },
};

function mergedProperties(branches: readonly JsonObject[]): JsonObject {
  const forms = new Map<string, Map<unknown, unknown>>();
  for (const branch of branches) {
    for (const [name, schema] of Object.entries(asObject(branch.properties) ?? {})) {
      // Two large numbers that differ in their text can be equal once parsed.
      const key = holdsRoundedNumber(schema) ? schema : digest(schema);
      forms.set(name, (forms.get(name) ?? new Map<unknown, unknown>()).set(key, schema));
    }
  }
  return Object.fromEntries(
    [...forms].map(([name, distinct]) => {
      const anyOf = [...distinct.values()];
      return [name, anyOf.length === 1 ? anyOf[0] : { anyOf }];
    }),
  );
}

/** What the root requires whichever branch is taken. */
function alwaysRequired(root: JsonObject): unknown[] {
  // Many branches may refer to one schema, which then counts once.
  const listsOf = (branches: unknown): (readonly unknown[])[] =>
    [...new Set(objectsIn(branches).map((branch) => referenced(branch, root) ?? branch))].map(
      ({ required }) => asList(required),
    );
  const inEvery = (branches: unknown): readonly unknown[] => {
    const [first = [], ...others] = listsOf(branches);
    return others.reduce((names, list) => {
      const listed = new Set(list);
      return names.filter((name) => listed.has(name));
    }, first);
  };
  const inAll = [...listsOf([root]), ...listsOf(root.allOf)].flat();
  return [...new Set([...inAll, ...inEvery(root.anyOf), ...inEvery(root.oneOf)])];
}
