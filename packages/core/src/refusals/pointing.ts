// Which parts of a request a refusal points at.
import { asList, asText, isObject, type JsonObject, objectsIn } from "../json/values.js";
import type { Reading } from "./read-refusal.js";
import { type Kind, NESTED, type Place } from "./places.js";

/** Refusals use these words to describe a fault, and not to name the part that has it. */
const COMMON = new Set(
  "type name function messages tools input model message content text parameters properties description object".split(
    " ",
  ),
);

/** Where one word names parts of several kinds, the rest of the text tells which is meant. */
const HINTS: Readonly<Partial<Record<Kind, RegExp>>> = {
  keyword: /schema|keyword/i,
  bodyField: /\b(messages?|assistant)\b/i,
  role: /\b(role|message)/i,
  toolType: /\btool/i,
  toolField: /\btool/i,
  itemType: /\b(items?|input)\b/i,
  itemField: /\b(items?|input|messages?)\b/i,
};

/** The places, likeliest first. A path outranks words, which then only narrow it down. */
export function pointedAt(
  reading: Reading,
  request: JsonObject,
  places: readonly Place[],
): Place[] {
  // The entries of `include` look like paths.
  const given = reading.paths.filter((steps) => !asList(request.include).includes(steps.join(".")));
  const paths = new Set(given.flatMap((steps) => pathIn(request, steps) ?? []));
  // A refusal often blames the model for what it does not take.
  paths.delete("model");
  if (paths.size === 0) return namedBy(reading, places);
  // A narrow path in the text outranks a `param` that names only the list around it.
  const narrowest = [...paths].filter((path) => ![...paths].some((other) => isInside(other, path)));
  return narrowest.flatMap((path) => {
    const inside = places.filter(
      (place) => isInside(place.path, path) || (place.kind === "keyword" && isAround(place, path)),
    );
    const around = places.findLast((place) => place.kind !== "keyword" && isAround(place, path));
    const named = namedBy(reading, inside);
    // The path of a whole tool or item stands for its type.
    const type = named.length === 0 && inside.find((place) => place.path === `${path}.type`);
    return [...named, ...(type ? [type] : around ? [around] : [])];
  });
}

const isInside = (path: string, outer: string): boolean => path.startsWith(`${outer}.`);

const isAround = (place: Place, path: string): boolean =>
  place.path === path || (isInside(path, place.path) && !NESTED.has(place.path));

/**
 * Follows steps through the request. Validators put in steps of their own, such as the name of a
 * union's branch, so an unknown one is skipped. The last one may name a member that is missing.
 */
function pathIn(request: JsonObject, steps: readonly string[]): string | undefined {
  const start = steps[0] === "body" || steps[0] === "$" ? 1 : 0;
  if (!Object.hasOwn(request, steps[start] ?? "")) return undefined;
  const path: string[] = [];
  let value: unknown = request;
  for (const [at, named] of steps.entries()) {
    const step = Array.isArray(value) ? indexIn(value, named, steps[at + 1]) : named;
    const isKnown = typeof value === "object" && value !== null && Object.hasOwn(value, step);
    if (isKnown) value = (value as JsonObject)[step];
    if (isKnown || (at === steps.length - 1 && !Array.isArray(value))) path.push(step);
  }
  return path.join(".");
}

/** On a chain the backend also counts the items that it stored, so an index may lie past the end. */
function indexIn(list: readonly unknown[], step: string, member = "type"): string {
  if (!(Number(step) >= list.length) || member === "type") return step;
  return String(list.findIndex((entry) => isObject(entry) && Object.hasOwn(entry, member)));
}

/** The place that the first telling word names. Later words often quote the rest of the request. */
function namedBy({ words, text }: Reading, places: readonly Place[]): Place[] {
  const byWord = new Map<unknown, Map<Kind, Place>>();
  for (const place of places) {
    for (const word of [
      place.kind === "field" ? place.path : place.name,
      ...(place.aliases ?? []),
    ]) {
      const kinds = byWord.get(word) ?? new Map<Kind, Place>();
      byWord.set(word, kinds.has(place.kind) ? kinds : kinds.set(place.kind, place));
    }
  }
  for (const word of words) {
    const kinds = byWord.get(word) ?? byWord.get(word.toLowerCase());
    if (!kinds || COMMON.has(word.toLowerCase())) continue;
    const all = [...kinds.values()];
    return [all.find(({ kind }) => HINTS[kind]?.test(text)), ...all]
      .flatMap((each) => each ?? [])
      .slice(0, 1);
  }
  return [];
}

/** The item whose id the text gives, or the ends of whose encrypted content. */
export function itemNamedIn(text: string, request: JsonObject): JsonObject | undefined {
  const items = objectsIn(request.input);
  const byId = new Map<unknown, JsonObject>();
  for (const item of items.toReversed()) byId.set(item.call_id, item).set(item.id, item);
  const id = text.match(/[\w-]+/g)?.find((word) => byId.has(word));
  if (id) return byId.get(id);
  const [, head = "", tail] = /(?<!\S)([^\s.]+)\.\.\.([^\s.]+)/.exec(text) ?? [];
  return items.find(({ encrypted_content }) => {
    const content = asText(encrypted_content);
    return tail && content?.startsWith(head) && content.endsWith(tail);
  });
}
