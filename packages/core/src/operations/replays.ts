// A response that did not complete may have delivered side effects, which the backend sends again
// when the client retries. Callers store these keys between the two.
import { digest } from "../json/digest.js";
import { asList, asText, type JsonObject } from "../json/values.js";
import { isClientCall } from "../protocol/calls.js";
import { pairCalls } from "../protocol/pairing.js";
import { type Operation, operationOf, type Toolset } from "./operation.js";
import { batchIn } from "../tools/parallel.js";

/** A replay has the same id and does the same thing. */
export const replayKeyOf = (call: JsonObject, { key }: Operation): string =>
  digest([call.call_id, key]);

/** `undefined` for a call that may run twice. */
export function sideEffectKeyOf(call: JsonObject, tools: Toolset): string | undefined {
  const operation = operationOf(call, tools);
  const acts =
    operation.hasSideEffect ||
    batchIn(call, tools.catalog)?.calls.some(
      (each) => each && operationOf(each, tools).hasSideEffect,
    );
  return acts && asText(call.call_id) ? replayKeyOf(call, operation) : undefined;
}

/** Of the calls that were delivered, those that the history shows with an output. The others never ran. */
export function keysThatRan(
  delivered: readonly string[],
  input: unknown,
  tools: Toolset,
): Set<string> {
  if (delivered.length === 0) return new Set();
  const known = new Set(delivered);
  const answered = [...pairCalls(asList(input)).callOf.values()].filter(isClientCall);
  const keys = answered.map((call) => replayKeyOf(call, operationOf(call, tools)));
  return new Set(keys.filter((key) => known.has(key)));
}
