import { digest } from "../json/digest.js";
import { parseJson } from "../json/lossless.js";
import { asList, asObject, isObject, type JsonObject } from "../json/values.js";
import { budgetFor, SchemaTypes } from "./types.js";
import { editSubschemas, referenced } from "./subschemas.js";

/** Stops a reference that leads back to itself, and a value that would overflow the stack. */
const MAX_NESTING = 256;

/**
 * Whether JSON text has the types, members, constants and sizes that the schema asks for. Patterns,
 * formats and conditions are not checked. Text that takes too much work counts as not meeting it.
 */
export function meetsSchema(text: string, root: JsonObject): boolean {
  let budget = budgetFor(text);
  const types = new SchemaTypes(root, budget);

  function meets(value: unknown, schema: unknown, depth: number): boolean {
    if (--budget < 0 || depth > MAX_NESTING) return false;
    if (!isObject(schema)) return schema !== false;
    const also = (other: unknown): boolean => meets(value, other, depth + 1);
    const parts: [string | number, unknown][] = Array.isArray(value)
      ? [...value.entries()]
      : Object.entries(asObject(value) ?? {});
    budget -= parts.length + asList(schema.enum).length + asList(schema.required).length;
    // References and unions are followed here, where `required` counts too.
    const own = { ...schema, ...NO_BRANCHES };
    return (
      meetsOwnKeywords(value, schema) &&
      (schema.$ref === undefined || also(referenced(schema, root) ?? false)) &&
      asList(schema.allOf).every(also) &&
      [schema.anyOf, schema.oneOf].every((union) => !Array.isArray(union) || union.some(also)) &&
      parts.every(([step, part]) => meets(part, types.below(own, step), depth + 1))
    );
  }

  const value = parseJson(text);
  return value !== undefined && meets(value, root, 0);
}

const NO_BRANCHES = {
  $id: undefined,
  $ref: undefined,
  allOf: undefined,
  anyOf: undefined,
  oneOf: undefined,
};

function meetsOwnKeywords(value: unknown, schema: JsonObject): boolean {
  const type = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  const hasType = (name: unknown): boolean =>
    name === type || (name === "integer" && Number.isInteger(value));
  if (schema.type != null && ![schema.type].flat().some(hasType)) return false;

  const constants = "const" in schema ? [schema.const] : schema.enum;
  const equals = (other: unknown): boolean =>
    other === value || (typeof other === "object" && digest(other) === digest(value));
  if (Array.isArray(constants) && !constants.some(equals)) return false;

  const within = (size: number, least: unknown, most: unknown): boolean =>
    !(typeof least === "number" && size < least) && !(typeof most === "number" && size > most);
  if (typeof value === "number") return within(value, schema.minimum, schema.maximum);
  if (typeof value === "string") return within(value.length, schema.minLength, schema.maxLength);
  if (Array.isArray(value)) return within(value.length, schema.minItems, schema.maxItems);
  return (
    !isObject(value) || asList(schema.required).every((name) => Object.hasOwn(value, String(name)))
  );
}

/** The keywords that constrain a value, and that {@link meetsSchema} does not check. */
const UNCHECKED =
  /^(pattern(Properties)?|format|exclusiveM..imum|multipleOf|uniqueItems|(m..)?[cC]ontains|m..Properties|propertyNames|dependen\w+|unevaluated\w+|not|if|then|else)$/;

/** Each constraint in the schema that only the backend can hold a value to. */
export function uncheckedIn(root: unknown): Set<string> {
  const found = new Set<string>();
  function visit(schema: JsonObject): JsonObject {
    for (const keyword of Object.keys(schema)) {
      if (!UNCHECKED.test(keyword)) continue;
      found.add(isObject(schema[keyword]) ? keyword : digest([keyword, schema[keyword]]));
    }
    return editSubschemas(schema, visit);
  }
  visit(asObject(root) ?? {});
  return found;
}
