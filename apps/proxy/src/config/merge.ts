import { ConfigError } from "./errors.js";
import type { Path } from "./layer.js";
import type { Blame } from "./resolve.js";
import { isTable, type Table } from "./shape.js";

/** Variables have no order among themselves, so two for one setting are a mistake. */
export function mergeVariables(all: Table, more: Table, blame: Blame, path: Path = []): Table {
  const joined = new Map(Object.entries(all));
  for (const [key, value] of Object.entries(more)) {
    const earlier = joined.get(key);
    const place = [...path, key];
    if (earlier === undefined) {
      joined.set(key, value);
    } else if (isTable(earlier) && isTable(value)) {
      joined.set(key, mergeVariables(earlier, value, blame, place));
    } else {
      throw new ConfigError(blame(place, "another variable sets this too; keep one"));
    }
  }
  return Object.fromEntries(joined);
}

/** Tables merge, and all else is replaced. A secret and its file count as one setting. */
export function override(lower: Table, upper: Table): Table {
  const settingOf = (key: string): string => key.replace(/^(token|apiKey)File$/, "$1");
  const replaced = new Set(Object.keys(upper).map(settingOf));
  return Object.fromEntries([
    ...Object.entries(lower).filter(([key]) => !replaced.has(settingOf(key))),
    ...Object.entries(upper).map(([key, value]): [string, unknown] => {
      const below = lower[key];
      return [key, isTable(below) && isTable(value) ? override(below, value) : value];
    }),
  ]);
}
