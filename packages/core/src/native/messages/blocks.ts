// What requests, streams and bodies of the Messages API share: calls, reasons to stop, and errors.
import { parseJson, patch } from "../../json/lossless.js";
import { asObject, asText, type JsonObject } from "../../json/values.js";
import { NO_THREADS_CODE, type OwnError } from "../../problem.js";
import { OVERFLOW_CODE } from "../../protocol/overflow.js";
import { reasonsNamed } from "../feed.js";

/** @param text Its arguments, as JSON. */
export const readCall = ({ id, name, caller }: JsonObject, text: string): JsonObject => ({
  type: "function_call",
  call_id: id,
  name,
  arguments: text,
  ...(caller !== undefined && asObject(caller)?.type !== "direct" && { caller }),
});

/** @param native The block whose other members it keeps. */
export const writeCall = (call: JsonObject, input: unknown, native: JsonObject = {}): JsonObject =>
  patch(native, { type: "tool_use", id: call.call_id, name: call.name, input });

export const inputOf = (call: JsonObject): unknown =>
  parseJson(asText(call.arguments) ?? "{}") ?? call.arguments;

const LIMITS = new Set<unknown>(["max_tokens", "model_context_window_exceeded"]);

export const ranToEnd = (reason: unknown): boolean => !LIMITS.has(reason) && reason !== "refusal";

const count = (value: unknown): number => (typeof value === "number" ? value : 0);

/** How a message ended, as members of a response. */
export function endingOf(reason: unknown, usage: JsonObject = {}): JsonObject {
  const { input_tokens: fresh, cache_read_input_tokens: cached, output_tokens } = usage;
  const why = reason === "refusal" ? "content_filter" : "max_output_tokens";
  return {
    ...(ranToEnd(reason)
      ? { status: "completed" }
      : { status: "incomplete", incomplete_details: { reason: why } }),
    // This API counts the tokens from the cache apart.
    usage: typeof fresh === "number" && {
      input_tokens: fresh + count(cached) + count(usage.cache_creation_input_tokens),
      input_tokens_details: { cached_tokens: cached },
      output_tokens,
    },
  };
}

export const failureOf = (error: unknown): JsonObject => {
  const { type: code, message = error } = asObject(error) ?? {};
  return { status: "failed", error: { code, message } };
};

export const reasonAfter = reasonsNamed({
  calls: "tool_use",
  done: "end_turn",
  limit: "max_tokens",
});

/** Claude Code compacts after these words, and reads no code. */
export const OVERFLOW_WORDS = "prompt is too long";

const ERROR_TYPES: Readonly<Record<number, string>> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  504: "timeout_error",
};

export const errorBody = ({ status, code, message }: OwnError): JsonObject => ({
  type: "error",
  error: {
    type: ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error"),
    message: code === OVERFLOW_CODE ? `${OVERFLOW_WORDS}: ${message}` : message,
    code,
    // On this code, Anthropic's SDKs can go on without a thread.
    ...(code === NO_THREADS_CODE && { details: { error_code: "thread_unsupported_request" } }),
  },
});
