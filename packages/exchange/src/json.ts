import { parseJson } from "@callward/core";
import { asObject, countValues, type JsonObject, textHoldsMoreThan } from "@callward/core/internal";
import { LimitError, type Limits } from "./limits.js";

export const decoder: TextDecoder = new TextDecoder();
export const encoder: TextEncoder = new TextEncoder();

/** Gives `undefined` for text that is not a JSON object, which is passed on as it is. */
export function parseObject(text: string, { depth, values }: Limits): JsonObject | undefined {
  // A stream may hold any number of blank frames, and a parse that fails is slow.
  if (text === "") return undefined;
  if (textHoldsMoreThan(values, text)) throw tooMany(values);
  let parsed: JsonObject | undefined;
  try {
    parsed = asObject(parseJson(text, { maxDepth: depth }));
  } catch {
    throw new LimitError("depth", `The JSON is nested more than ${depth} levels deep`);
  }
  if (text.length >= values && countValues(parsed) > values) throw tooMany(values);
  return parsed;
}

const tooMany = (values: number): LimitError =>
  new LimitError("values", `The JSON holds more than ${values} values`);

export function join(parts: readonly Uint8Array[]): Uint8Array {
  if (parts.length <= 1) return parts[0] ?? new Uint8Array(0);
  const joined = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}
