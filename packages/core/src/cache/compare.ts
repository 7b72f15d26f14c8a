import { digest } from "../json/digest.js";
import { asList, asObject, asText, isObject, type JsonObject } from "../json/values.js";
import { isOutput } from "../tools/outputs.js";
import { isModelOutput } from "../tools/pairing.js";
import { type Divergence, firstDivergence, type Located, pathOf, type Step } from "./divergence.js";
import { isSpawnCall, printOf } from "./fingerprint.js";
import {
  type CachePrefix,
  isDeferred,
  lengthThroughCall,
  normalize,
  requireInput,
} from "./prefix.js";

/** Whether a later request can reuse the cache of an earlier one, and if not, why. */
export type PrefixComparison = {
  /** The spawn call that ends the prefix, if there is one. */
  readonly callId: string | undefined;
  /** How many of the parent's input items belong to the prefix. */
  readonly items: number;
} & (
  | { readonly holds: true }
  | (Divergence & {
      readonly holds: false;
      /** What each request has at `path`: `undefined` where it has nothing. */
      readonly parent: unknown;
      readonly child: unknown;
    })
);

/**
 * Checks the prompt-cache contract between a parent and its fork, or two turns of one thread.
 * Without `callId`, the prefix ends at the spawn call where the two part ways, if there is one,
 * and otherwise holds all of the parent's input.
 *
 * @throws {@link CachePrefixError} if a request has no `input`, or lacks the call that was named.
 *
 * @example
 * const result = compareCachePrefix(parent, child);
 * if (!result.holds) console.log(result.kind, result.path); // tool-removed $.tools[7]
 */
export function compareCachePrefix(
  parent: object,
  child: object,
  options: { readonly callId?: string | undefined } = {},
): PrefixComparison {
  const requests = [
    requireInput(parent, "parent request"),
    requireInput(child, "child request"),
  ] as const;
  const [before, after] = [normalize(requests[0]), normalize(requests[1])];
  const callId = options.callId ?? forkingCall(before.input, after.input);
  let items = lengthBeforeOwnSpawn(before.input, after.input);
  if (callId !== undefined) {
    items = lengthThroughCall(before.input, callId, "parent request");
    lengthThroughCall(after.input, callId, "child request");
  }
  const found = firstDivergence(printOf(before), printOf(after), items);
  if (!found) return { holds: true, callId, items };

  const { steps, ...divergence } = found;
  const isRemoved = found.kind === "tool-removed";
  const exact = [...steps, ...narrow(found, before, after)];
  return {
    holds: false,
    callId,
    items,
    ...divergence,
    path: pathOf(withDeferredMembers(exact, requests[isRemoved ? 0 : 1])),
    parent: found.kind === "tool-added" ? undefined : valueAt(before, exact),
    child: isRemoved ? undefined : valueAt(after, exact),
  };
}

const spawnIds = (input: readonly unknown[]): (string | undefined)[] =>
  input.map((item) => (isObject(item) && isSpawnCall(item) ? asText(item.call_id) : undefined));

/** A spawn call that both hold with the same output is shared history, not the fork. */
function forkingCall(parent: readonly unknown[], child: readonly unknown[]): string | undefined {
  const outputOf = (input: readonly unknown[], callId: string): string =>
    digest(input.findLast((item) => isObject(item) && isOutput(item) && item.call_id === callId));
  const childs = new Set(spawnIds(child));
  return spawnIds(parent).findLast(
    (id) => id && childs.has(id) && outputOf(parent, id) !== outputOf(child, id),
  );
}

/** A classic Codex child starts from the history before the response that spawned it. */
function lengthBeforeOwnSpawn(parent: readonly unknown[], child: readonly unknown[]): number {
  const childs = new Set(spawnIds(child));
  let length = spawnIds(parent).findIndex((id) => id && !childs.has(id));
  if (length < 0) return parent.length;
  const isOnlyParents = (at: number): boolean =>
    isModelOutput(asObject(parent[at]) ?? {}) && digest(parent[at]) !== digest(child[at]);
  while (length > 0 && isOnlyParents(length - 1)) length--;
  return length;
}

function valueAt({ key, fields, tools, input }: CachePrefix, steps: readonly Step[]): unknown {
  const request = { ...fields, prompt_cache_key: key, tools, input };
  return steps.reduce<unknown>(
    (value, step) => (value as JsonObject | null | undefined)?.[step],
    request,
  );
}

/** The way on from a changed field, tool or item to the first value in it that differs. */
function narrow({ kind, steps }: Located, parent: CachePrefix, child: CachePrefix): Step[] {
  if (kind !== "field" && kind !== "tool-changed" && kind !== "input-item") return [];
  const path: Step[] = [];
  for (let [left, right] = [valueAt(parent, steps), valueAt(child, steps)]; ; ) {
    const keys = sharedShape(left, right);
    const [one, other] = [left as JsonObject, right as JsonObject];
    const key = keys.find((each) => digest(one[each]) !== digest(other[each]));
    if (key === undefined) return path;
    path.push(key);
    [left, right] = [one[key], other[key]];
  }
}

/** The keys of two containers of one kind. Two items of different types differ as a whole. */
function sharedShape(left: unknown, right: unknown): Step[] {
  if (Array.isArray(left) && Array.isArray(right))
    return [...(left.length > right.length ? left : right).keys()];
  if (!isObject(left) || !isObject(right) || left.type !== right.type) return [];
  return [...Object.keys(left), ...Object.keys(right)];
}

/** Turns an index among a group's loaded members into its index in the request as sent. */
function withDeferredMembers(steps: readonly Step[], request: JsonObject): Step[] {
  let value: unknown = request;
  let isInGroup = false;
  return steps.map((step) => {
    const loaded = isInGroup
      ? [...asList(value).keys()].filter((at) => !isDeferred(asList(value)[at]))
      : [];
    const actual = loaded[Number(step)] ?? step;
    isInGroup = asObject(value)?.type === "namespace" && step === "tools";
    value = (value as JsonObject | null | undefined)?.[actual];
    return actual;
  });
}
