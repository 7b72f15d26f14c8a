import { gunzipSync } from "node:zlib";
import type { Fields } from "@callward/fixtures";
import { decompress } from "fzstd";
import { Refusal } from "./refusal.js";

/** Whether a parsed JSON value is an object. */
export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The objects in a value that should be a list of them. */
export function objectsIn(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** Parses JSON, giving `undefined` for anything else. */
export function tryParse(text: unknown): unknown {
  try {
    return typeof text === "string" ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Decompresses and parses a request body. */
export function readBody(raw: Uint8Array, encoding = "identity"): Fields {
  if (raw.length === 0) return {};
  const body = tryParse(new TextDecoder().decode(decode(raw, encoding)));
  if (isObject(body)) return body;
  throw new Refusal("We could not parse the JSON body of your request.", { code: "invalid_json" });
}

function decode(raw: Uint8Array, encoding: string): Uint8Array {
  if (encoding === "identity") return raw;
  try {
    if (encoding === "gzip") return gunzipSync(raw);
    if (encoding === "zstd") return decompress(raw);
  } catch {
    throw new Refusal(`The request body is not valid ${encoding}.`);
  }
  throw new Refusal(`Unsupported content encoding '${encoding}'.`, { status: 415 });
}

/** Reads a field of the body that must be a list of objects if it is there. */
export function listField<T>(body: Fields, field: string): T[] {
  const value = body[field] ?? [];
  if (Array.isArray(value) && value.every(isObject)) return value as T[];
  throw new Refusal(`Invalid type for '${field}': expected an array of objects.`, {
    param: field,
    code: "invalid_type",
  });
}
