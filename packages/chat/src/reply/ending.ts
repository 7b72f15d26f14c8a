// How a chat answer ended, and what it cost, in the terms of a response.
import { type Json, members, text } from "../json.js";

export interface Ending {
  readonly status: "completed" | "incomplete" | "failed";
  readonly incomplete_details?: Json;
  readonly error?: Json;
}

export const COMPLETED: Ending = { status: "completed" };
export const AT_LIMIT: Ending = {
  status: "incomplete",
  incomplete_details: { reason: "max_output_tokens" },
};

export const failure = (message: string, code = "server_error"): Ending => ({
  status: "failed",
  error: { code, message },
});

export const isLimit = (reason: unknown): boolean =>
  /^((model_)?length|max_(output_)?tokens)$/i.test(text(reason));

export function endingOfFinish(reason: string): Ending {
  if (isLimit(reason)) return AT_LIMIT;
  if (/^(content_filter|sensitive|safety|recitation|prohibited|blocklist)/i.test(reason)) {
    return { status: "incomplete", incomplete_details: { reason: "content_filter" } };
  }
  const message = `The backend stopped with the finish reason ${JSON.stringify(reason.slice(0, 64))}.`;
  if (reason.includes("context_window")) return failure(message, "context_length_exceeded");
  return /error|insufficient|abort/i.test(reason)
    ? failure(message)
    : (withheldCall(reason) ?? COMPLETED);
}

/** Gemini keeps back a call that it cannot parse, and says so only in a finish reason. */
export const withheldCall = (reason: unknown): Ending | undefined =>
  /malformed|unexpected_tool_call|function_call_filter/i.test(text(reason))
    ? failure("The model wrote a call that the backend could not read, and so kept back.")
    : undefined;

/** For an error that came under status 200. */
export function endingOfError(error: unknown): Ending {
  const { message, metadata, code } = members(error);
  const words = [text(error), text(message), text(members(metadata).raw)]
    .filter(Boolean)
    .join(": ");
  return failure(words || JSON.stringify(error), API_CODES.get(code) ?? (text(code) || undefined));
}

/** A client waits, or gives up, only after the API's own code. The long numbers are MiniMax's. */
const API_CODES = new Map<unknown, string>([
  [429, "rate_limit_exceeded"],
  [1002, "rate_limit_exceeded"],
  [402, "insufficient_quota"],
  [1008, "insufficient_quota"],
]);

const count = (...values: unknown[]): number =>
  values.find((value): value is number => Number.isSafeInteger(value)) ?? 0;

export function usageOf(usage: Json): Json {
  const input = count(usage.prompt_tokens);
  const written = count(usage.completion_tokens);
  // Gemini counts its thinking in the total alone.
  const output = Math.max(written, count(usage.total_tokens) - input);
  const cached = count(
    members(usage.prompt_tokens_details).cached_tokens,
    usage.prompt_cache_hit_tokens,
    usage.cached_tokens,
    usage.num_cached_tokens,
  );
  const details = members(usage.prompt_tokens_details);
  const cacheWrites = count(
    details.cache_write_tokens,
    details.cache_creation_input_tokens,
    usage.cache_creation_input_tokens,
  );
  const reasoning =
    count(members(usage.completion_tokens_details).reasoning_tokens) || output - written;
  return {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached, cache_write_tokens: cacheWrites },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: input + output,
  };
}
