import { patch } from "../../json/lossless.js";
import { asObject, type JsonObject } from "../../json/values.js";
import { readError } from "../../protocol/errors.js";
import type { StreamRule } from "../reply-rule.js";

const lacksReason = (event: JsonObject): boolean =>
  event.type === "response.failed" && !readError(asObject(event.response)?.error);

export const failureReason: StreamRule = {
  id: "failure-reason",
  summary:
    "Put the reason from an `error` event into `response.failed`, where clients look for it.",
  problem: "The reason for a failure is not in a `response.failed` event",
  remedy: "it was put there",
  waitsForFault: true,
  breaks: lacksReason,
  awaitsError: lacksReason,

  withError(failure, event) {
    const error = errorOf(event);
    return error
      ? patch(failure, { response: patch(asObject(failure.response) ?? {}, { error }) })
      : failure;
  },

  terminal({ response, error: event }) {
    const error = event && errorOf(event);
    return (
      error && { type: "response.failed", response: patch(response, { status: "failed", error }) }
    );
  },
};

function errorOf(event: JsonObject): JsonObject | undefined {
  const error = readError(event);
  return error && { code: error.code ?? "server_error", message: error.message };
}
