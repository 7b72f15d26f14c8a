import type { ApiName, Finding } from "@callward/core";
import {
  asObject,
  isTerminal,
  type JsonObject,
  objectsIn,
  readError,
} from "@callward/core/internal";
import { decode, eventsIn, objectIn } from "../lenient.js";
import { readNative } from "./native.js";
import type { Request } from "./requests.js";

/** An HTTP answer, read to its end. */
export interface RawAnswer {
  readonly status: number;
  readonly location?: string | undefined;
  readonly body: Uint8Array;
  readonly isWhole: boolean;
}

/** What a client makes of an answer. */
export interface ProbeResult {
  readonly status: number;
  /** None if the body was no event stream. */
  readonly events: readonly JsonObject[];
  /** The finished items, which are all that an agent acts on. */
  readonly items: readonly JsonObject[];
  /** What is wrong with the form of a Chat Completions or Messages answer. */
  readonly fault: string | undefined;
  /** The response as it ended, if it did. */
  readonly response: JsonObject | undefined;
  /** The backend's words, if it refused the request or failed the response. */
  readonly refusal: string | undefined;
  readonly inputTokens: number | undefined;
  readonly outputTokens: number | undefined;
  readonly cachedTokens: number | undefined;
  readonly findings: readonly Finding[];
  /** The guard got it from `/chat/completions`. */
  readonly isTranslated?: boolean;
}

/** Sends a request one way: straight to the backend, or through the guard. */
export type Ask = (request: Request) => Promise<ProbeResult>;

/** A server that does not count says 0. */
const asCount = (value: unknown): number | undefined =>
  typeof value === "number" && value > 0 ? value : undefined;

export function readAnswer(
  raw: RawAnswer,
  api: ApiName = "responses",
  findings: readonly Finding[] = [],
): ProbeResult {
  const { status, body } = raw;
  const json = objectIn(body);
  const events = json ? [] : eventsIn(body);
  const native = api === "responses" ? undefined : readNative(api, body);
  const listed = Array.isArray(json?.output) ? json : events.findLast(isTerminal)?.response;
  const response = native ? native.response : asObject(listed);
  const done = events.filter(({ type }) => type === "response.output_item.done");
  // A chat answer is read only for what it cost.
  const usage = asObject((response ?? json ?? events.findLast((each) => each.usage))?.usage);
  const error =
    response?.error ?? json?.error ?? events.find((each) => each.type === "error" || each.error);
  const isRefused = status >= 300 || Boolean(error) || response?.status === "failed";
  const words = readError(json ?? error ?? decode(body))?.message;
  return {
    status,
    events,
    fault: native?.fault,
    items: native?.calls ?? objectsIn(json ? json.output : done.map(({ item }) => item)),
    response,
    refusal: isRefused ? (words ?? "no reason given") : undefined,
    inputTokens: asCount(usage?.input_tokens ?? usage?.prompt_tokens),
    outputTokens: asCount(usage?.output_tokens),
    cachedTokens: asCount(asObject(usage?.input_tokens_details)?.cached_tokens),
    findings,
  };
}
