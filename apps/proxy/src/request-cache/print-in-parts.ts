// Prints an edited request. An input item that no rule changed goes as the bytes that it came in.
import { randomUUID } from "node:crypto";
import { printJson } from "@callward/core";
import { type JsonObject, withText } from "@callward/core/internal";
import type { Part, Parts } from "./parse-in-parts.js";

/** Holds the place of a run of unchanged items while the rest is printed. */
const GAP = randomUUID();

/** Gives `undefined` if the edit has its history in another member, as a translation does. */
export function printInParts(
  edited: JsonObject,
  { body, members, history = "", items }: Parts,
): Buffer[] | undefined {
  const entries: unknown = edited[history];
  if (!Array.isArray(entries)) return undefined;
  const gaps: Buffer[] = [];
  const input: unknown[] = [];
  const changed = new Set(items);
  const places = new Map(items.map(({ value }, at) => [value, at]));
  for (let at = 0; at < entries.length; ) {
    const value: unknown = entries[at];
    const first = typeof value === "object" ? places.get(value) : undefined;
    let count = 0;
    while (
      first !== undefined &&
      at + count < entries.length &&
      items[first + count]?.value === entries[at + count]
    ) {
      changed.delete(items[first + count++] as Part);
    }
    if (first !== undefined) {
      gaps.push(body.subarray(items[first]?.start, items[first + count - 1]?.end));
    }
    input.push(first === undefined ? value : GAP);
    at += count || 1;
  }

  // What is left of the client's request lets the edited parts keep their exact text.
  const textOf = ({ start, end }: Part): string => body.toString("utf8", start, end);
  const rest = withText(
    {
      ...Object.fromEntries([...members].map(([name, { value }]) => [name, value])),
      [history]: [...changed].map(({ value }) => value),
    },
    () =>
      `{${[...members].map(([name, part]) => `${JSON.stringify(name)}:${textOf(part)},`).join("")}"${history}":[${[...changed].map(textOf).join()}]}`,
  );
  const values = Object.entries({ ...edited, [history]: input }).map(([name, value]) => {
    const part = members.get(name);
    return `${JSON.stringify(name)}:${part && part.value === value ? textOf(part) : printJson(value, rest)}`;
  });
  return `{${values.join()}}`
    .split(`"${GAP}"`)
    .flatMap((text, at) => [Buffer.from(text), ...gaps.slice(at, at + 1)]);
}
