import { patch } from "../json/lossless.js";
import type { JsonObject } from "../json/values.js";

export const CREATED = "response.created";
export const ITEM_ADDED = "response.output_item.added";
export const ITEM_DONE = "response.output_item.done";

/** Whether an event ends its response. */
export const isTerminal = ({ type }: JsonObject): boolean =>
  type === "response.completed" || type === "response.incomplete" || type === "response.failed";

/** Whether an event reports an error. Local servers leave out its `type`. */
export const isError = ({ type, error }: JsonObject): boolean =>
  type === "error" || (type === undefined && Boolean(error));

/** Whether a frame is an event of the API. Any `response.` type counts, since the API gains new ones. */
export const isApiEvent = ({ type }: JsonObject): boolean =>
  typeof type === "string" &&
  (type.startsWith("response.") || type === "error" || type === "keepalive");

/** The members that an added event copies from the backend's event beside it. */
export const envelopeOf = ({ stream_id, sequence_number }: JsonObject): JsonObject => ({
  ...(sequence_number !== undefined && { sequence_number }),
  ...(stream_id !== undefined && { stream_id }),
});

/** The error of a failed response. */
export interface Failure {
  /** Codex shows `invalid_prompt`, retries `server_error`, and compacts after the third. */
  readonly code: "invalid_prompt" | "server_error" | "context_length_exceeded";
  readonly message: string;
}

export const failed = (response: JsonObject, error: Failure): JsonObject =>
  patch(response, { status: "failed", error });

export const incomplete = (response: JsonObject, reason: string): JsonObject =>
  patch(response, { status: "incomplete", incomplete_details: { reason } });

const TEXT_DELTAS: ReadonlySet<unknown> = new Set([
  "response.output_text.delta",
  "response.reasoning_text.delta",
  "response.reasoning_summary_text.delta",
]);

export const isTextDelta = ({ type, delta }: JsonObject): boolean =>
  TEXT_DELTAS.has(type) && typeof delta === "string";

/** Whether an event is the next piece of the text in `last`, and like it in every other way. */
export function continuesText(last: JsonObject, event: JsonObject): boolean {
  if (event === last || typeof event.delta !== "string") return false;
  for (const key in last) if (!(key in event)) return false;
  for (const key in event) {
    const value = event[key];
    const before = last[key];
    if (key === "sequence_number" && typeof before === "number") {
      if (typeof value !== "number" || value <= before) return false;
    } else if (key === "delta" || key === "obfuscation") {
      if (typeof value !== typeof before) return false;
    } else if (value !== before && !(Array.isArray(value) && Array.isArray(before))) return false;
  }
  return true;
}
