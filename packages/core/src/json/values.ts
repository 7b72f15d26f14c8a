/** A parsed JSON object. Nothing in this package writes to one: edits go through `patch`. */
export type JsonObject = { readonly [key: string]: unknown };

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const asObject = (value: unknown): JsonObject | undefined =>
  isObject(value) ? value : undefined;

/** The string, unless it is empty: on the wire an empty id or name means a missing one. */
export const asText = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "" ? value : undefined;

export const asList = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

export const objectsIn = (value: unknown): JsonObject[] => asList(value).filter(isObject);

/** The list itself when `edited` has the same entries, so that "unchanged" is a `===` check. */
export const keepIfSame = (
  list: readonly unknown[],
  edited: readonly unknown[],
): readonly unknown[] =>
  list.length === edited.length && list.every((entry, at) => entry === edited[at]) ? list : edited;

/** Replaces each object of a list by none, one or several. Other entries stay where they are. */
export function editObjects(
  list: readonly unknown[],
  edit: (entry: JsonObject, at: number) => JsonObject | readonly JsonObject[],
): readonly unknown[] {
  // Every history rule walks the whole input, and seldom changes it, so the copy waits for a change.
  let edited: unknown[] | undefined;
  for (let at = 0; at < list.length; at++) {
    const entry = list[at];
    const result = isObject(entry) ? edit(entry, at) : [entry];
    if (result === entry && !edited) continue;
    edited ??= list.slice(0, at);
    if (Array.isArray(result)) edited.push(...(result as unknown[]));
    else edited.push(result);
  }
  return edited ? keepIfSame(list, edited) : list;
}
