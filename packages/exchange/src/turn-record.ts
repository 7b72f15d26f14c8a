import type { ApiName, Finding, Switches } from "@callward/core";

/** A request that the guard has work on. */
export type Route =
  /** Makes a response. Without `api`, it is in the Responses API. */
  | { readonly kind: "create"; readonly api?: Exclude<ApiName, "responses"> }
  /** Takes the same input, but makes no response: compaction and token counts. */
  | { readonly kind: "input" }
  /** Shows a response again. */
  | { readonly kind: "read"; readonly responseId: string };

/** The API that a client speaks on this route. */
export const apiOf = (route: Route | undefined): ApiName =>
  (route?.kind === "create" && route.api) || "responses";

/** How a turn ended. */
export type Outcome =
  /** The response ran to its end, or goes on in the background. */
  | "completed"
  /** The backend stopped the response early, as at the output limit. */
  | "incomplete"
  /** The backend, a rule or a limit failed the response. */
  | "failed"
  /** The backend answered with an error in place of a response. */
  | "refused"
  /** The reply broke off before the response had ended. */
  | "cut"
  /** The request could not be sent, or got no answer. */
  | "unreachable"
  /** The client left, or had the response cancelled. */
  | "cancelled";

/** The token counts of one finished response. */
export interface TokenUsage {
  readonly inputTokens: number;
  readonly cachedTokens: number;
  readonly outputTokens: number;
  /** Whether its request was found to have left the cached prefix. */
  readonly isCacheBreak: boolean;
  /** Set if the backend gave no cached count, so that `cachedTokens` says nothing. */
  readonly isCacheUnknown?: true;
}

/** One request to the backend. */
export interface Attempt {
  /** The HTTP status, if an answer came. On a WebSocket, 200 or that of the error message. */
  readonly status?: number | undefined;
  /** The code of the backend's error, if it was read. */
  readonly code?: string | undefined;
  /** From sending to the start of the answer. */
  readonly durationMs: number;
}

/** What is known of a turn when it starts. The client chose `model`, so escape it for display. */
export interface TurnStart {
  /** callward's own id for the turn. */
  readonly id: string;
  /** When the request came, in milliseconds since the epoch. */
  readonly time: number;
  readonly transport: "http" | "websocket";
  readonly route: Route["kind"];
  /** The API that the client speaks. */
  readonly api: ApiName;
  /** The upstream's host. */
  readonly upstream?: string | undefined;
  readonly model?: string | undefined;
  /** Set for a request that only warms a WebSocket up, and asks for no output. */
  readonly isPrewarm?: true;
  /** The label of the proxy's client token that the request came with. */
  readonly tokenLabel?: string;
}

/** How far a running turn has come. */
export interface TurnProgress {
  /**
   * What it waits for: callward's `state`, the start of the backend's `answer`, the rest of the
   * `response`, or the rest of a `call` that is held.
   */
  readonly awaits: "state" | "answer" | "response" | "call";
  /** Those that have had their answer. */
  readonly attempts: readonly Attempt[];
  readonly findings: readonly Finding[];
}

/** What became of one client request. It holds no bodies, arguments, credentials or ids of the client's. */
export interface TurnRecord extends TurnStart {
  /** A short hash of the thread's id, keyed by the caller's scope. */
  readonly thread?: string | undefined;
  readonly attempts: readonly Attempt[];
  readonly outcome: Outcome;
  /** That of the attempt whose answer the client got. */
  readonly status?: number | undefined;
  /** The error's code, or the reason why the response is incomplete. */
  readonly code?: string | undefined;
  /** From having the whole request to sending it on. Missing if it was never sent. */
  readonly addedMs?: number | undefined;
  readonly durationMs: number;
  readonly usage?: TokenUsage | undefined;
  /** What refusals have taught about this model, in this turn or an earlier one. */
  readonly lessons: readonly Switches[];
  /** On a `read`, only those that no earlier sight of the response had. */
  readonly findings: readonly Finding[];
}

/** What is known of a turn that is not fit for logs, metrics or a store. */
export interface TurnDetails {
  /** Why it did not complete, cut short. These may be the backend's words, which can quote the prompt. */
  readonly reason: string | undefined;
}
