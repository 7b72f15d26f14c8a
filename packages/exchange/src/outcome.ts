// Reads how a turn ended from the last thing that happened in it.
import { asObject, asText, isError, type JsonObject, readError } from "@callward/core/internal";
import { RequestError } from "./request-error.js";
import type { TurnRecord } from "./turn-record.js";

export interface TurnEnd extends Pick<TurnRecord, "outcome" | "code"> {
  readonly reason?: string | undefined;
}

const MAX_REASON_LENGTH = 300;

/** The words of an error's body, an `error` event or a failed response. */
export const reasonIn = (body: unknown): string | undefined =>
  readError(body)?.message.slice(0, MAX_REASON_LENGTH).replace(/\s+/g, " ").trim();

/** Codes reach logs, so text that may quote the request does not count as one. */
const asCode = (value: unknown): string | undefined =>
  typeof value === "string" && /^[\w.-]{1,64}$/.test(value) ? value : undefined;

/** The code in the body of an error. */
export const codeIn = (body: unknown): string | undefined =>
  asCode(asObject(asObject(body)?.error)?.code);

export function endOfResponse(response: JsonObject, status: unknown = response.status): TurnEnd {
  if (status === "cancelled") return { outcome: status };
  if (status === "incomplete") {
    return { outcome: status, code: asCode(asObject(response.incomplete_details)?.reason) };
  }
  return status === "failed" || (status === undefined && response.error)
    ? {
        outcome: "failed",
        code: asCode(asObject(response.error)?.code),
        reason: reasonIn(response.error),
      }
    : { outcome: "completed" };
}

/** @param event A terminal or an `error` event. */
export const endOfEvent = (event: JsonObject): TurnEnd =>
  isError(event)
    ? {
        outcome: "failed",
        code: asCode((asObject(event.error) ?? event).code),
        reason: reasonIn(event),
      }
    : endOfResponse(asObject(event.response) ?? {}, asText(event.type)?.split(".")[1]);

/** @param error callward's own error, or what sending the request threw. */
export const endOfError = (error: unknown): TurnEnd =>
  error instanceof RequestError
    ? { outcome: "failed", code: error.code, reason: error.message }
    : {
        outcome: "unreachable",
        code: asCode(asObject(error)?.code),
        reason: reasonIn(asObject(error)?.message),
      };
