import type { JsonObject } from "./values.js";

/**
 * A 64-bit hash of a JSON value that ignores key order, and a count of the characters in it.
 * It walks the parsed value, so it needs no printing or encoding first. It is not cryptographic:
 * it only ever compares one caller's values with each other.
 */
export function measure(value: unknown): { hash: string; size: number } {
  const state = Int32Array.of(0x243f6a88, 0x13198a2e, 0);
  absorb(state, value);
  absorbText(state, "end");
  const hash = [state[0], state[1]].map((lane = 0) => (lane >>> 0).toString(16).padStart(8, "0"));
  return { hash: hash.join(""), size: state[2] ?? 0 };
}

export const digest = (value: unknown): string => measure(value).hash;

function absorb(state: Int32Array, value: unknown): void {
  if (typeof value === "string") return absorbText(state, value);
  if (typeof value !== "object" || value === null) return absorbText(state, String(value), -1);
  if (Array.isArray(value)) {
    absorbText(state, "[", -2);
    for (const element of value) absorb(state, element);
  } else {
    absorbText(state, "{", -2);
    for (const key of Object.keys(value).sort()) {
      const member = (value as JsonObject)[key];
      if (member === undefined) continue;
      absorbText(state, key);
      absorb(state, member);
    }
  }
  absorbText(state, "]", -2);
}

/** `marker` keeps `1` apart from `"1"`, and `["ab"]` from `["a","b"]`. */
function absorbText(state: Int32Array, text: string, marker: number = text.length): void {
  let left = state[0] ?? 0;
  let right = state[1] ?? 0;
  for (let at = 0, word = marker; ; at += 2) {
    left = Math.imul(left ^ word, 0x85ebca6b);
    left = (left << 15) | (left >>> 17);
    right = Math.imul(right + word, 0xc2b2ae35);
    right = ((right << 13) | (right >>> 19)) ^ left;
    if (at >= text.length) break;
    word = text.charCodeAt(at) | (at + 1 < text.length ? text.charCodeAt(at + 1) << 16 : 0);
  }
  state[0] = left;
  state[1] = right;
  state[2] = (state[2] ?? 0) + text.length;
}
