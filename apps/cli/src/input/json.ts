import { parseJson } from "@callward/core";
import { asObject, type JsonObject } from "@callward/core/internal";
import { DEFAULT_LIMITS } from "@callward/exchange";
import { parse } from "lossless-json";

/** Makes the error for a fault at this index of the text. */
export type Blame = (index: number, reason: string) => Error;

/** Parses one JSON object. On a syntax error, throws the error that `blame` returns. */
export function parseObject(text: string, blame: Blame): JsonObject {
  const maxDepth = DEFAULT_LIMITS.depth;
  let value: unknown;
  try {
    value = parseJson(text, { maxDepth });
  } catch {
    throw blame(0, `the JSON is nested more than ${maxDepth} levels deep`);
  }
  if (value === undefined) throw blame(...syntaxErrorIn(text));
  const object = asObject(value);
  if (object) return object;
  throw blame(0, "expected a JSON object");
}

/** Uses a second parser, since `JSON.parse` gives no position for some errors. */
function syntaxErrorIn(text: string): [index: number, reason: string] {
  try {
    parse(text, undefined, { onDuplicateKey: () => undefined });
  } catch (error) {
    const [, cause, index] = /^(.*) at position (\d+)$/s.exec((error as Error).message) ?? [];
    if (Number(index) >= text.trimEnd().length) {
      return [text.trimEnd().length, "invalid JSON: it is cut off here"];
    }
    if (cause) return [Number(index), `invalid JSON: ${cause}`];
  }
  return [0, "invalid JSON"];
}
