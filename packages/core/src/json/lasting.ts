// A part of a request that comes again in the thread's next one need not be examined again. Only a
// part that is marked qualifies, since a library's user may change their own objects between calls.

const RESULTS = Symbol("results");

type Marked = { [RESULTS]?: Map<unknown, unknown> } | null | undefined;

/** Promises that nothing in this value will ever change. */
export function markLasting(value: object): void {
  Object.defineProperty(value, RESULTS, { value: new Map() });
}

/**
 * `compute(value)`, worked out only once for a lasting value. `compute` must depend on nothing
 * else, and give something small: it is kept as long as the value.
 */
export function remembered<Value, Result>(compute: (value: Value) => Result, value: Value): Result {
  const results = typeof value === "object" ? (value as Marked)?.[RESULTS] : undefined;
  if (!results) return compute(value);
  if (!results.has(compute)) results.set(compute, compute(value));
  return results.get(compute) as Result;
}
