import { asText, isObject, type JsonObject } from "../json/values.js";
import { pushAt } from "../multimap.js";
import { isCall, isClientCall } from "./calls.js";
import { authorOf, itemType } from "./item-types.js";
import { callIdField, isOutput } from "./outputs.js";

/** An index into the history. An item is no key, since one object can stand at two indexes. */
type Position = number;

export interface Pairing {
  /** The call, hosted or not, that the output at each position answers. An orphan has no entry. */
  readonly callOf: ReadonlyMap<Position, JsonObject>;
  /** The calls that the client runs and has not answered. */
  readonly unanswered: ReadonlySet<Position>;
}

/** Pairs calls with outputs by id and order, since some backends reuse an id in every turn. */
export function pairCalls(input: readonly unknown[]): Pairing {
  const waiting = new Map<string, [Position, JsonObject][]>();
  const latest = new Map<string, JsonObject>();
  const callOf = new Map<Position, JsonObject>();
  for (let at = 0; at < input.length; at++) {
    const item = input[at];
    if (!isObject(item)) continue;
    const callId = asText(item[callIdField(item)]);
    if (!callId) continue;
    if (isCall(item)) {
      latest.set(callId, item);
      if (isClientCall(item)) pushAt(waiting, callId, [at, item]);
      continue;
    }
    const last = latest.get(callId);
    if (!last) continue;
    const fitsLast = itemType(last.type).output === item.type;
    const isHosted = fitsLast && !isClientCall(last);
    const answered = !isHosted && (fitsLast || isOutput(item)) && waiting.get(callId)?.pop();
    if (answered) callOf.set(at, answered[1]);
    // A hosted or `async` call may report more than once.
    else if (isHosted || (fitsLast && last.async === true)) callOf.set(at, last);
  }
  const unanswered = new Set<Position>();
  for (const calls of waiting.values()) for (const [at] of calls) unanswered.add(at);
  return { callOf, unanswered };
}

/** Whether the output at this position answers a call that the backend ran. */
export function answersHostedCall({ callOf }: Pairing, at: Position): boolean {
  const call = callOf.get(at);
  return call !== undefined && !isClientCall(call);
}

/** Whether the model wrote this item, as opposed to the user, the client or a hosted tool. */
export const isModelOutput = (item: JsonObject): boolean => authorOf(item) === "model";
