import { patch } from "../json/lossless.js";
import { asList, asObject, editObjects, isObject, type JsonObject } from "../json/values.js";

export const UNIONS = ["anyOf", "oneOf", "allOf"] as const;

const HOLDS_SCHEMAS = [
  ...UNIONS,
  "additionalItems",
  "additionalProperties",
  "contains",
  "else",
  "if",
  "items",
  "not",
  "prefixItems",
  "propertyNames",
  "then",
  "unevaluatedItems",
  "unevaluatedProperties",
];
const HOLDS_NAMED_SCHEMAS = [
  "$defs",
  "definitions",
  "dependentSchemas",
  "patternProperties",
  "properties",
];

/** The schema that a local `$ref` points to. */
export function referenced({ $ref }: JsonObject, root: JsonObject): JsonObject | undefined {
  if (typeof $ref !== "string" || !/^#(\/|$)/.test($ref)) return undefined;
  let target: unknown = root;
  for (const step of percentDecoded($ref).split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    target = Array.isArray(target) ? target[Number(key)] : asObject(target)?.[key];
  }
  return asObject(target);
}

/** A reference is a URI, but generators that leave a `%` as it is are common too. */
function percentDecoded(reference: string): string {
  try {
    return decodeURIComponent(reference);
  } catch {
    return reference;
  }
}

/** The plain schemas that a value may have to meet, through references and unions. */
export function alternativesOf(
  schema: unknown,
  root: JsonObject,
  visited: Set<JsonObject> = new Set(),
): JsonObject[] {
  if (!isObject(schema) || visited.has(schema)) return [];
  visited.add(schema);
  const branches = [referenced(schema, root) ?? [], ...UNIONS.map((key) => asList(schema[key]))];
  const nested = branches.flat().flatMap((branch) => alternativesOf(branch, root, visited));
  return nested.length === 0 || schema.type || schema.properties ? [schema, ...nested] : nested;
}

/** Edits the schemas directly inside this one. A property's name is never taken for a keyword. */
export function editSubschemas(
  schema: JsonObject,
  edit: (schema: JsonObject) => JsonObject,
): JsonObject {
  const editOne = (value: unknown): unknown => (isObject(value) ? edit(value) : value);
  const changes: Record<string, unknown> = {};
  for (const key of HOLDS_SCHEMAS) {
    const value = schema[key];
    if (value === undefined) continue;
    changes[key] = Array.isArray(value) ? editObjects(value, (part) => edit(part)) : editOne(value);
  }
  for (const key of HOLDS_NAMED_SCHEMAS) {
    const named = schema[key];
    if (!isObject(named)) continue;
    const edited = Object.entries(named).map(([name, value]) => [name, editOne(value)] as const);
    changes[key] = patch(named, Object.fromEntries(edited));
  }
  return patch(schema, changes);
}

/** The values directly inside this schema that may be schemas. */
export function subschemasOf(schema: JsonObject): unknown[] {
  const inner: unknown[] = [];
  for (const [key, value] of Object.entries(schema)) {
    if (typeof value !== "object" || value === null) continue;
    const isNamed = HOLDS_NAMED_SCHEMAS.includes(key);
    if (!isNamed && !HOLDS_SCHEMAS.includes(key)) continue;
    for (const each of isNamed || Array.isArray(value) ? Object.values(value) : [value]) {
      inner.push(each);
    }
  }
  return inner;
}
