import { parseJson } from "@callward/core";
import { asObject, countValues, type JsonObject, textHoldsMoreThan } from "@callward/core/internal";
import type { ExchangeContext } from "./context.js";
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

/** The same for the bytes of a request. */
export function parseRequest(
  body: Uint8Array | undefined,
  context: ExchangeContext,
  limits: Limits,
): JsonObject | undefined {
  const known = asObject(body && context.parseRequest?.(body));
  const isWithinLimit = known && countValues(known) <= limits.values;
  return isWithinLimit ? known : parseObject(decoder.decode(body), limits);
}

const tooMany = (values: number): LimitError =>
  new LimitError("values", `The JSON holds more than ${values} values`);
