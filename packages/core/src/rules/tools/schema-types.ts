import { patch } from "../../json/lossless.js";
import { asList, editObjects, isObject, type JsonObject } from "../../json/values.js";
import { editSubschemas, UNIONS } from "../../schema/subschemas.js";
import { editParameters } from "../../tools/declarations.js";
import type { ToolRule } from "../request-rule.js";

export const schemaTypes: ToolRule = {
  id: "schema-types",
  summary:
    "Give each inner schema a `type`, and move one that stands beside `anyOf` into its branches.",
  problem: "The backend needs exactly one `type` in each schema",
  remedy: "it was written out",
  rewrite: (tool) => editParameters(tool, (root) => editSubschemas(root, typed)),
};

const ALL_TYPES = ["string", "number", "boolean", "object", "array", "null"];

function typed(schema: JsonObject): JsonObject {
  const { type, anyOf } = schema;
  if (type !== undefined && Array.isArray(anyOf)) {
    const branches = editObjects(anyOf, (branch) =>
      branch.$ref ? branch : patch(branch, { type: branch.type ?? type }),
    );
    return editSubschemas(patch(schema, { type: undefined, anyOf: branches }), typed);
  }
  const inner = editSubschemas(schema, typed);
  if (type !== undefined || schema.$ref || UNIONS.some((union) => union in schema)) return inner;
  const types = typesOf(schema);
  return patch(
    inner,
    types.length === 1 ? { type: types[0] } : { anyOf: types.map((each) => ({ type: each })) },
  );
}

function typesOf(schema: JsonObject): string[] {
  const values = "const" in schema ? [schema.const] : asList(schema.enum);
  if (values.length > 0) return [...new Set(values.map(typeOfValue))];
  if (schema.properties) return ["object"];
  return schema.items ? ["array"] : ALL_TYPES;
}

function typeOfValue(value: unknown): string {
  if (Array.isArray(value)) return "array";
  return value === null || isObject(value) ? (value ? "object" : "null") : typeof value;
}
