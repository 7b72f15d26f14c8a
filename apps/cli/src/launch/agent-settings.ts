// Reads and layers the JSON settings of agents.
import { existsSync } from "node:fs";
import { asObject, type JsonObject } from "@callward/core/internal";
import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { InputError, placeOf } from "../input/error.js";
import { readSource, textOf } from "../input/source.js";
import { trimmed } from "../lenient.js";

/** An agent that takes no comments skips a file that has one, and with it any URL there. */
type Syntax = "json" | "jsonc";

/** A file that is missing or empty has no settings. */
export async function readSettings(file: string, syntax: Syntax): Promise<JsonObject> {
  return existsSync(file) ? parseSettings(textOf(await readSource(file)), file, syntax) : {};
}

/** An error never quotes the text, which may hold a key. */
export function parseSettings(given: string, source: string, syntax: Syntax): JsonObject {
  const text = given.replace(/^\uFEFF/, "");
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, {
    allowTrailingComma: syntax === "jsonc",
    disallowComments: syntax === "json",
    allowEmptyContent: true,
  });
  const [first] = errors;
  if (first) {
    const reason = `invalid JSON: ${printParseErrorCode(first.error)}`;
    throw new InputError(source, reason, placeOf(text, first.offset));
  }
  const settings = value === undefined ? {} : asObject(value);
  if (settings) return settings;
  throw new InputError(source, "expected a JSON object");
}

export const valueAt = (settings: unknown, ...keys: string[]): unknown =>
  keys.reduce((table, key) => asObject(table)?.[key], settings);

export const textAt = (settings: unknown, ...keys: string[]): string | undefined =>
  trimmed(valueAt(settings, ...keys));

/** Later layers win, table by table. */
export const layered = (...layers: readonly JsonObject[]): JsonObject =>
  layers.reduce((below, above) => {
    const merged = Object.entries(above).map(([key, value]): [string, unknown] => {
      const [under, over] = [asObject(below[key]), asObject(value)];
      return [key, under && over ? layered(under, over) : value];
    });
    return { ...below, ...Object.fromEntries(merged) };
  }, {});

/** Whether a variable or a setting is switched on. */
export const isOn = (value: unknown): boolean => /^(1|true|yes|on)$/i.test(String(value).trim());
