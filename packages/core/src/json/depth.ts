import { memoized } from "./memoize.js";
import { scan } from "./scan.js";
import type { JsonObject } from "./values.js";

/** Whether containers lie more than `limit` deep in a parsed value. */
export function nestsDeeperThan(limit: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (limit === 0) return true;
  if (Array.isArray(value)) return value.some((part) => nestsDeeperThan(limit - 1, part));
  for (const key in value) if (nestsDeeperThan(limit - 1, (value as JsonObject)[key])) return true;
  return false;
}

/** The same test on text. Slower than on a value, but it spares the parse of a huge `[[[[…`. */
export const textNestsDeeperThan = (limit: number, text: string): boolean =>
  scan(text, (_, depth) => depth > limit) >= 0;

/** Whether JSON text holds more values than this. It spares the parse of a huge `[{},{},…`. */
export function textHoldsMoreThan(limit: number, text: string): boolean {
  // Each value after the first takes two characters or more.
  return text.length >= 2 * limit && countInText(text, limit) > limit;
}

function countInText(text: string, limit = Infinity): number {
  let count = 1;
  scan(text, (char) => (char === "," || char === "[" || char === "{") && ++count > limit);
  return count;
}

/** Parsed, this many values take some tens of megabytes. No model writes as many in one string. */
const MAX_EMBEDDED_VALUES = 250_000;

/** Whether JSON inside a string, which no limit has counted, is too dense to parse. */
export const isTooDense = (text: string): boolean => textHoldsMoreThan(MAX_EMBEDDED_VALUES, text);

/** How many values a parsed value consists of. Rules parse a call's `arguments`, so those count too. */
export const countValues = (value: unknown): number =>
  typeof value === "object" && value !== null ? memoized(countParts, value) : 1;

function countParts(value: object): number {
  let count = 1;
  if (Array.isArray(value)) for (const part of value) count += countValues(part);
  else {
    for (const key in value) {
      const part = (value as JsonObject)[key];
      count +=
        key === "arguments" && typeof part === "string" ? countInText(part) : countValues(part);
    }
  }
  return count;
}
