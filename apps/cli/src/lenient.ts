// Reads what others wrote, and skips what has another shape. `input/` refuses that instead.
import { parseJson } from "@callward/core";
import { asObject, asText, type JsonObject, objectsIn } from "@callward/core/internal";
import { createFrameSplitter, type Frame } from "@callward/sse";

export const decode = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

export const objectIn = (bytes: Uint8Array): JsonObject | undefined =>
  asObject(parseJson(decode(bytes)));

/** The members of a table that are strings. */
export const textsIn = (table: unknown): [string, string][] =>
  Object.entries(asObject(table) ?? {}).filter(
    (entry): entry is [string, string] => typeof entry[1] === "string",
  );

/** A string without the blanks around it, if anything is left. */
export const trimmed = (value: unknown): string | undefined => asText(asText(value)?.trim());

/** The stream is already in memory, so no frame is too large. */
export function framesIn(bytes: Uint8Array): Frame[] {
  const splitter = createFrameSplitter({ maxFrameBytes: bytes.length + 1 });
  return [...splitter.push(bytes), ...splitter.end()];
}

export const eventsIn = (bytes: Uint8Array): JsonObject[] =>
  objectsIn(framesIn(bytes).map(({ data = "" }) => parseJson(data)));
