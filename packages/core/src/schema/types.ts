// Which types a JSON Schema allows at a place in a value. Whatever is not understood counts as
// allowing everything, so "no string is allowed here" is never said of a valid value.
import { asList, asObject, isObject, type JsonObject } from "../json/values.js";
import { referenced } from "./subschemas.js";

/** A member's name, or an element's index. */
type Step = string | number;

/** A schema, or a combination of the parts of several. `true` allows everything. */
type Schema = unknown;

/** Stops a reference that leads back to itself. */
const MAX_NESTING = 64;
const MAX_MATCH_LENGTH = 64;

/** How many subschemas may be read, so that the work is linear in the arguments' length. */
export const budgetFor = (text: string): number => 2000 + 4 * text.length;

export class SchemaTypes {
  readonly #root: JsonObject;
  readonly #targets = new Map<unknown, JsonObject | undefined>();
  #budget: number;

  /** @param budget How many subschemas to read in all. After that, everything is allowed. */
  constructor(root: JsonObject, budget: number) {
    this.#root = root;
    this.#budget = budget;
  }

  /** A schema that the member or element meets whenever the whole meets `schema`. */
  below(schema: Schema, step: Step): Schema {
    return this.#combine(schema, (plain) => {
      if (typeof step === "number") return admits(plain, ["array"]) && elementOf(plain, step);
      return admits(plain, ["object"]) && this.#memberOf(plain, step);
    });
  }

  /** Whether a value of one of these types may meet the schema. */
  allows(schema: Schema, ...types: string[]): boolean {
    return this.#combine(schema, (plain) => admits(plain, types)) !== false;
  }

  /** Asks `read` of each plain schema, and joins the answers as references and unions join those. */
  #combine(schema: Schema, read: (plain: JsonObject) => Schema, depth = 0): Schema {
    if (--this.#budget < 0 || depth > MAX_NESTING) return true;
    if (!isObject(schema)) return schema !== false;
    // Below an `$id`, a reference no longer starts at the root.
    if (schema.$id !== undefined && schema !== this.#root) return true;
    if (!(schema.$ref ?? schema.allOf ?? schema.anyOf ?? schema.oneOf)) return read(schema);
    const each = (branches: unknown): Schema[] =>
      this.#budget < 0 ? [] : asList(branches).map((one) => this.#combine(one, read, depth + 1));
    const target = this.#targetOf(schema);
    return join("allOf", [
      read(schema),
      ...each(target && [target]),
      ...each(schema.allOf),
      ...[schema.anyOf, schema.oneOf].map((union) => join("anyOf", each(union))),
    ]);
  }

  #targetOf(schema: JsonObject): JsonObject | undefined {
    const { $ref } = schema;
    if (!this.#targets.has($ref)) this.#targets.set($ref, referenced(schema, this.#root));
    return this.#targets.get($ref);
  }

  #memberOf(schema: JsonObject, name: string): Schema {
    const properties = asObject(schema.properties);
    if (properties && Object.hasOwn(properties, name)) return properties[name];
    if (this.#budget < 0) return true;
    const patterns = Object.entries(asObject(schema.patternProperties) ?? {});
    this.#budget -= patterns.length;
    const possible: Schema[] = [];
    for (const [pattern, member] of patterns) {
      const isMatch = matches(pattern, name);
      if (isMatch) return member;
      if (isMatch === undefined) possible.push(member);
    }
    return join("anyOf", [...possible, schema.additionalProperties ?? true]);
  }
}

const admits = ({ type }: JsonObject, wanted: readonly string[]): boolean =>
  type == null ||
  wanted.some((name) => (Array.isArray(type) ? type.includes(name) : type === name));

/** `undefined` for a pattern that is invalid, or complex enough that matching might be slow. */
function matches(pattern: string, name: string): boolean | undefined {
  const isShort = pattern.length <= MAX_MATCH_LENGTH && name.length <= MAX_MATCH_LENGTH;
  if (!isShort || /\(|[*+?{].*[*+?{]/s.test(pattern)) return undefined;
  try {
    return new RegExp(pattern, "u").test(name);
  } catch {
    return undefined;
  }
}

/** Before draft 2020-12, a tuple was written as a list in `items`, with `additionalItems`. */
function elementOf({ prefixItems, items, additionalItems }: JsonObject, index: number): Schema {
  const isOldTuple = Array.isArray(items);
  const [first, rest] = isOldTuple ? [items, additionalItems] : [prefixItems, items];
  return asList(first)[index] ?? rest ?? true;
}

/** Drops what has no effect, so that a schema does not grow on the way down a recursive value. */
function join(keyword: "allOf" | "anyOf", parts: readonly Schema[]): Schema {
  const decisive = keyword === "anyOf";
  if (parts.length === 0) return true;
  if (parts.includes(decisive)) return decisive;
  const distinct = [...new Set(parts)].filter((part) => part !== !decisive);
  return distinct.length > 1 ? { [keyword]: distinct } : (distinct[0] ?? !decisive);
}
