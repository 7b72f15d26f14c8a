// `JSON.parse` followed by `JSON.stringify` rounds big integers, turns `1.0` into `1` and reorders
// integer-like keys. So values are read with the native parser, and printed by copying the source
// text of every part that no edit replaced.
import { isTooDense, nestsDeeperThan, textNestsDeeperThan } from "./depth.js";
import { outline, type Outline, textOf } from "./outline.js";
import { isObject, type JsonObject } from "./values.js";

interface Source {
  readonly read: () => string;
  /** Built on the first print: most documents are never edited. */
  printed?: { readonly text: string; readonly places: Map<object, Outline> };
}

/** From this length on, parsing nothing but brackets would take a noticeable share of memory. */
const LARGE_TEXT = 4_000_000;

// Symbol members, because a WeakMap would keep each text alive until a full garbage collection.
const SOURCE = Symbol("source");
const ORIGINAL = Symbol("original");
const DONORS = Symbol("donors");
const sourceOf = (value: object): Source | undefined => (value as { [SOURCE]?: Source })[SOURCE];

/** The parsed object that `edited` was patched from, or `edited` itself. */
const originalOf = (edited: object): JsonObject =>
  (edited as { [ORIGINAL]?: JsonObject })[ORIGINAL] ?? (edited as JsonObject);

/** For each member that {@link merge} took from another object: that object, as it was parsed. */
type Donors = ReadonlyMap<string, JsonObject>;
const donorsOf = (edited: object): Donors | undefined => (edited as { [DONORS]?: Donors })[DONORS];

/** The document that a part was parsed in, for parts that were moved into another. */
const documents = new WeakMap<object, object>();

/**
 * Like `JSON.parse`, but gives `undefined` for text that is not JSON, and remembers the text so
 * that {@link printJson} can keep whatever the guard did not edit.
 *
 * @example
 * const { request } = guard.open(parseJson(body) as object);
 * send(printJson(request)); // 9007199254740993 is still 9007199254740993
 *
 * @throws {RangeError} if `options.maxDepth` is given and the value is nested deeper.
 */
export function parseJson(text: string, options?: { readonly maxDepth?: number }): unknown {
  const limit = options?.maxDepth;
  const tooDeep = (): RangeError => new RangeError(`The JSON is nested more than ${limit} deep.`);
  const isLarge = text.length > LARGE_TEXT;
  if (limit !== undefined && isLarge && textNestsDeeperThan(limit, text)) throw tooDeep();
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (limit !== undefined && !isLarge && nestsDeeperThan(limit, value)) throw tooDeep();
  return typeof value === "object" && value !== null ? withText(value, () => text) : value;
}

/** {@link parseJson} for text from inside a string, other than a call's own `arguments`. */
export const parseEmbedded = (text: string): unknown =>
  isTooDense(text) ? undefined : parseJson(text);

/** Links a value to the text that it was parsed from, which is read only if an edit is printed. */
export const withText = <Value extends object>(value: Value, read: () => string): Value =>
  Object.defineProperty(value, SOURCE, { value: { read } });

/**
 * Prints a value that came from {@link parseJson}, or the guard's edit of one. Untouched parts keep
 * their exact text. Any other value is printed as `JSON.stringify` would.
 *
 * @param document The parsed document that `value` is a part of, if it is not the whole.
 */
export function printJson(value: unknown, document: unknown = value): string {
  const root = typeof document === "object" && document !== null && originalOf(document);
  const source = root && sourceOf(root);
  if (!source) return JSON.stringify(value);
  const text = source.printed?.text ?? source.read();
  const { places } = (source.printed ??= { text, places: locate(root, outline(text), new Map()) });

  function print(part: unknown): string {
    if (typeof part !== "object" || part === null) return JSON.stringify(part) ?? "null";
    const place = places.get(part);
    if (place) return textOf(text, place);
    const original = originalOf(part);
    const owner = sourceOf(original) ? original : documents.get(original);
    if (owner && owner !== root) return printJson(part, owner);
    return isObject(part) ? printMembers(part) : `[${commaList((part as unknown[]).map(print))}]`;
  }

  function printMembers(object: JsonObject): string {
    const original = originalOf(object);
    const members = places.get(original)?.members;
    const printed: string[] = [];
    for (const key of new Set([...(members?.keys() ?? []), ...Object.keys(object)])) {
      if (!Object.hasOwn(object, key) || object[key] === undefined) continue;
      const holder = donorsOf(object)?.get(key) ?? original;
      const place = object[key] === holder[key] ? places.get(holder)?.members?.get(key) : undefined;
      printed.push(`${JSON.stringify(key)}:${place ? textOf(text, place) : print(object[key])}`);
    }
    return `{${commaList(printed)}}`;
  }

  return print(value);
}

/**
 * A copy with these members replaced, where `undefined` removes one; or the object itself if that
 * changes nothing. Unlike a spread, the copy stays linked to its source text.
 */
export function patch(object: JsonObject, changes: JsonObject): JsonObject {
  if (holds(object, changes)) return object;
  const copy: Record<string, unknown> = { ...object, ...changes };
  for (const key of Object.keys(changes)) if (changes[key] === undefined) delete copy[key];
  return linked(copy, object, donorsOf(object));
}

/** Most patches change nothing, so this allocates nothing. */
function holds(object: JsonObject, members: JsonObject): boolean {
  for (const key in members) {
    if (members[key] !== (Object.hasOwn(object, key) ? object[key] : undefined)) return false;
  }
  return true;
}

/**
 * A copy of `object` with the members of `donor`, from the same document, laid over it. Unlike
 * with {@link patch}, a number that moves keeps its exact text.
 */
export function merge(object: JsonObject, donor: JsonObject): JsonObject {
  const keys = Object.keys(donor);
  if (keys.length === 0) return object;
  const donors = new Map(donorsOf(object));
  for (const key of keys) donors.set(key, donorsOf(donor)?.get(key) ?? originalOf(donor));
  return linked({ ...object, ...donor }, object, donors);
}

function linked(copy: JsonObject, object: JsonObject, donors: Donors | undefined): JsonObject {
  if (donors) Object.defineProperty(copy, DONORS, { value: donors });
  return Object.defineProperty(copy, ORIGINAL, { value: originalOf(object) });
}

/** The changes that make {@link patch} remove these members. */
export const removalOf = (keys: readonly string[]): JsonObject =>
  Object.fromEntries(keys.map((key) => [key, undefined]));

/** Lets `part` keep its exact text when it is moved from `document` into another one. */
export function linkToDocument(part: object, document: object): void {
  documents.set(originalOf(part), originalOf(document));
}

/** Unlike `join`, this copies no text, which would otherwise be copied again at every level. */
const commaList = (parts: readonly string[]): string =>
  parts.reduce((list, part, at) => (at === 0 ? part : `${list},${part}`), "");

function locate(value: unknown, node: Outline, places: Map<object, Outline>): Map<object, Outline> {
  if (typeof value !== "object" || value === null) return places;
  places.set(value, node);
  const visit = (part: Outline, key: string | number): void => {
    if (part.members ?? part.elements) locate((value as JsonObject)[key], part, places);
  };
  (node.members ?? node.elements)?.forEach(visit);
  return places;
}
