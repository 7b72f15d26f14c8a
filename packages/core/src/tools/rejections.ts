import { asText, isObject, type JsonObject } from "../json/values.js";
import { isClientCall } from "./calls.js";
import { operationOf, type Toolset } from "./operation.js";
import { isOutput, isUserMessage, textIn } from "./outputs.js";

/** How Codex and the AI SDK answer a call that they cannot route or parse. */
const REJECTION =
  /^(unsupported (custom tool )?call: |failed to parse function arguments|Model tried to call unavailable tool |Invalid input for tool )/;

/** What the earlier requests of a chain left: counts, and the calls that await an answer. */
interface Earlier {
  readonly rejections: readonly (readonly [operation: string, count: number])[];
  readonly delivered: readonly (readonly [callId: string, operation: string])[];
}

/**
 * How many times running the client has rejected each operation since the user last spoke.
 * A streak ends when the operation succeeds, or when a whole round gets work done without it.
 */
export function countRejections(
  input: readonly unknown[],
  earlier: Earlier | undefined,
  tools: Toolset,
): Map<string, number> {
  const lastWord = input.findLastIndex((item) => isObject(item) && isUserMessage(item));
  const counts = new Map(lastWord < 0 ? earlier?.rejections : []);
  const calls = new Map<unknown, JsonObject | string>(earlier?.delivered);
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
      calls.set(item.call_id, item);
    } else if (isOutput(item)) {
      isAnswering = true;
      const call = calls.get(item.call_id);
      if (call !== undefined && REJECTION.test(textIn(item.output))) {
        const key = typeof call === "string" ? call : operationOf(call, tools).key;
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
