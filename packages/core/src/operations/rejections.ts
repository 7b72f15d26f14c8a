import { AGENTS, isUnexplained, rejectionIn } from "../agents/registry.js";
import { digest } from "../json/digest.js";
import { asText, isObject, type JsonObject } from "../json/values.js";
import { isClientCall, payloadText } from "../protocol/calls.js";
import { identityOfCall, keyOf } from "../protocol/identity.js";
import { isOutput, isUserMessage, textIn } from "../protocol/outputs.js";
import { meetsSchema } from "../schema/check.js";
import { operationOf, type Toolset } from "./operation.js";

/** What "the same call" means for each kind of rejection. */
export interface RejectionKeys {
  readonly unsupported: string;
  readonly unparsable: string;
}

/**
 * A call is counted as the client saw it, so that one whose name or arguments have since been put
 * right is a new call. To a parser every character counts: `1000.0` is not `1000`.
 */
export function rejectionKeysOf(call: JsonObject, tools: Toolset): RejectionKeys {
  const tool = keyOf(identityOfCall(call));
  return {
    unsupported: digest([tool, operationOf(call, tools).key]),
    unparsable: digest([tool, { text: payloadText(call) }]),
  };
}

/** The key of every call to a tool, whatever its arguments. */
export const anyCallTo = (name: unknown): string => digest({ tool: name });

/** The keys of a call in the history, which its agent may have stored in another form. */
function keysOfStored(call: JsonObject, tools: Toolset): RejectionKeys {
  const [made] = AGENTS.flatMap((agent) => agent.rejectedCall?.(call) ?? []);
  const keys = rejectionKeysOf({ ...call, ...made }, tools);
  return made ? { ...keys, unsupported: anyCallTo(made.name) } : keys;
}

/** Whether a call's arguments break its tool's schema. */
function breaksSchema(call: JsonObject, { catalog }: Toolset): boolean {
  const schema = catalog.find(identityOfCall(call))?.declaration.parameters;
  return isObject(schema) && !meetsSchema(payloadText(call), schema);
}

/** What the earlier requests of a chain left: counts, and the calls that await an answer. */
interface Earlier {
  readonly rejections: readonly (readonly [key: string, count: number])[];
  readonly delivered: readonly (readonly [callId: string, keys: RejectionKeys])[];
}

/**
 * How many times running the client has rejected each call since the user last spoke.
 * A streak ends when the call succeeds, or when a whole round gets work done without it.
 */
export function countRejections(
  input: readonly unknown[],
  earlier: Earlier | undefined,
  tools: Toolset,
): Map<string, number> {
  const lastWord = input.findLastIndex((item) => isObject(item) && isUserMessage(item));
  const counts = new Map(lastWord < 0 ? earlier?.rejections : []);
  // Keys are worked out only for a call that was rejected, which few are.
  const calls = new Map<unknown, () => RejectionKeys>(
    earlier?.delivered.map(([callId, keys]) => [callId, () => keys]),
  );
  const made = new Map<unknown, JsonObject>();
  const rejectedThisRound = new Set<string>();
  let hasSucceeded = false;
  let isAnswering = false;

  function closeRound(): void {
    if (hasSucceeded) {
      for (const key of counts.keys()) if (!rejectedThisRound.has(key)) counts.delete(key);
    }
    rejectedThisRound.clear();
    hasSucceeded = isAnswering = false;
  }

  for (const item of input.slice(lastWord + 1)) {
    if (!isObject(item) || !asText(item.call_id)) continue;
    if (isClientCall(item)) {
      if (isAnswering) closeRound();
      calls.set(item.call_id, () => keysOfStored(item, tools));
      made.set(item.call_id, item);
    } else if (isOutput(item)) {
      isAnswering = true;
      const text = textIn(item.output);
      const call = made.get(item.call_id);
      const isAtFault = call && isUnexplained(text) && breaksSchema(call, tools);
      const rejection = isAtFault ? "unparsable" : rejectionIn(text);
      const key = rejection && calls.get(item.call_id)?.()[rejection];
      if (key) {
        counts.set(key, (counts.get(key) ?? 0) + 1);
        rejectedThisRound.add(key);
      } else {
        hasSucceeded = true;
      }
    }
  }
  closeRound();
  return counts;
}
