import { asList } from "@callward/core/internal";
import { isTable, type Path, type Table } from "./shape.js";

/**
 * Lays `upper` over `lower`: tables merge, and other values are replaced. With `onClash`, the two
 * rank equally, and it is told of each value that both set.
 */
export function merge(lower: Table, upper: Table, onClash?: (path: Path) => never): Table {
  const merged = new Map(Object.entries(lower));
  // A secret and its file are one setting, so either replaces the other.
  for (const secret of onClash ? [] : ["token", "apiKey"]) {
    const keys = [secret, `${secret}File`];
    if (keys.some((key) => key in upper)) for (const key of keys) merged.delete(key);
  }
  for (const [key, value] of Object.entries(upper)) {
    const below = merged.get(key);
    if (isTable(below) && isTable(value)) {
      merged.set(key, merge(below, value, onClash && ((path) => onClash([key, ...path]))));
    } else {
      if (below !== undefined) onClash?.([key]);
      merged.set(key, value);
    }
  }
  return Object.fromEntries(merged);
}

/** A project's settings with the user's entries first in each list, so that neither's are lost. */
export function joinLists(user: Table, project: Table): Table {
  const nameOf = (entry: unknown): unknown =>
    isTable(entry) && typeof entry.name === "string" ? entry.name.toLowerCase() : entry;
  const joined = Object.entries(project).map(([key, value]): [string, unknown] => {
    if (!Array.isArray(value)) return [key, value];
    const [below, list] = [asList(user[key]), asList(value)];
    // A profile's name is unique, so the project's takes the place of the user's.
    const names = new Set(list.map(nameOf));
    return [key, [...below.filter((entry) => !names.has(nameOf(entry))), ...list]];
  });
  return Object.fromEntries(joined);
}
