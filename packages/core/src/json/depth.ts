import { endOfString } from "./outline.js";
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
export function textNestsDeeperThan(limit: number, text: string): boolean {
  for (let at = 0, depth = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') at = endOfString(text, at) - 1;
    else if (char === "]" || char === "}") depth--;
    else if ((char === "[" || char === "{") && ++depth > limit) return true;
  }
  return false;
}
