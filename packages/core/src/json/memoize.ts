// Caches what is computed from a part of a request, since the thread's next request repeats that part.
// Only a part that is marked immutable qualifies: a library's user may change their own objects.

const RESULTS = Symbol("results");

type Marked = { [RESULTS]?: Map<unknown, unknown> } | null | undefined;

/** Promises that nothing in this value will ever change. */
export function markImmutable(value: object): void {
  Object.defineProperty(value, RESULTS, { value: new Map() });
}

export const isImmutable = (value: object): boolean => RESULTS in value;

/**
 * `compute(value)`, computed only once for an immutable value. `compute` must depend on nothing
 * else, and give something small: the result is kept as long as the value.
 */
export function memoized<Value, Result>(compute: (value: Value) => Result, value: Value): Result {
  const results = typeof value === "object" ? (value as Marked)?.[RESULTS] : undefined;
  if (!results) return compute(value);
  if (!results.has(compute)) results.set(compute, compute(value));
  return results.get(compute) as Result;
}
