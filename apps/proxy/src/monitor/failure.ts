// Puts a turn that went wrong into words, from its record alone, so that they are safe to log.
import type { TurnRecord } from "@callward/exchange";

export interface Failure {
  /** What happened, such as "The backend refused it with HTTP 401 (invalid_api_key)". No full stop. */
  readonly cause: string;
  /** What the user can do, as a sentence. */
  readonly nextStep: string;
}

const DOCTOR = "Run `callward doctor` to test the backend.";

const BY_CODE = new Map([
  [
    "context_length_exceeded",
    "The context is full. Compact the thread, or give the model a larger context.",
  ],
  ["max_output_tokens", "Raise the output limit or the context size."],
  ["content_filter", "The backend's filter stopped it. Reword the request."],
  ["invalid_prompt", "The client was shown the reason."],
  ["insufficient_quota", "Check the account's quota."],
]);

const BY_STATUS = new Map([
  [401, "Check the API key, or log in again."],
  [403, "Check that the key may use this model."],
  [404, "Check the model's name and the upstream's URL, which usually ends in /v1."],
  [413, "The request is too large for the backend. Compact the thread."],
  [429, "Wait, or check the account's quota."],
]);

/** `undefined` for a turn that completed, or that the client gave up. */
export function failureOf({
  outcome,
  status,
  code = "",
  upstream,
}: Pick<TurnRecord, "outcome" | "status" | "code" | "upstream">): Failure | undefined {
  const named = code && ` (${code})`;
  const step = (otherwise: string): string => BY_CODE.get(code) ?? otherwise;
  if (outcome === "completed" || outcome === "cancelled") return undefined;
  if (outcome === "unreachable") {
    const cause = `callward could not reach ${upstream ?? "the backend"}`;
    return { cause, nextStep: "Check that it is running, and that the upstream's URL is right." };
  }
  if (code.startsWith("callward_")) {
    return {
      cause: `callward ended it${named}`,
      nextStep: "The client was shown the reason, and any setting that applies.",
    };
  }
  if (outcome === "cut") {
    return {
      cause: "The reply broke off before its end",
      nextStep: "Look at the backend's log, and at any gateway's timeouts.",
    };
  }
  if (outcome === "refused") {
    const isDown = status !== undefined && status >= 500;
    const nextStep = step(
      BY_STATUS.get(status ?? 0) ??
        (isDown ? "Look at the backend's log, or try again later." : DOCTOR),
    );
    return { cause: `The backend answered HTTP ${status}${named}`, nextStep };
  }
  const cause =
    outcome === "failed" ? `The response failed${named}` : `The response stopped early${named}`;
  return { cause, nextStep: step(`Try again. ${DOCTOR}`) };
}
