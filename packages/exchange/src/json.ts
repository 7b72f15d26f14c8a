import { parseJson } from "@callward/core";
import { LimitError, type Limits } from "./limits.js";

export type Fields = Record<PropertyKey, unknown>;

export const decoder: TextDecoder = new TextDecoder();
export const encoder: TextEncoder = new TextEncoder();

/** Gives `undefined` for text that is not a JSON object: the other side can judge that. */
export function parseObject(text: string, { depth }: Limits): Fields | undefined {
  try {
    return asFields(parseJson(text, { maxDepth: depth }));
  } catch {
    throw new LimitError("depth", `The JSON is nested more than ${depth} levels deep`);
  }
}

export const asFields = (value: unknown): Fields | undefined =>
  typeof value === "object" && value !== null && !Array.isArray(value)
    ? (value as Fields)
    : undefined;

export const asText = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "" ? value : undefined;
