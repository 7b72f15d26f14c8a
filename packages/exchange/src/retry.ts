// The attempts of one turn.
import {
  type Exchange,
  type ExchangeOptions,
  type Finding,
  type Guard,
  printJson,
  type Refusal,
} from "@callward/core";
import { asObject, holdsRoundedNumber, type JsonObject } from "@callward/core/internal";
import { codeIn } from "./ending.js";
import type { Attempt } from "./turn-record.js";

/** The first try and eight resends, since a backend names one fault at a time. */
const MAX_ATTEMPTS = 9;

/** What the start of the backend's answer says. */
export interface AnswerHead {
  /** `undefined` if the connection closed with no answer. */
  readonly status: number | undefined;
  /** The body of an error that may be a refusal, parsed if it is JSON. */
  readonly error?: unknown;
  /** The body of any other error. No rule reads it. */
  readonly denial?: unknown;
  /** True if the transport could not send the request again now. */
  readonly isFinal?: boolean;
}

/** What to send in one attempt. */
export interface Outgoing {
  /** The JSON text, or `undefined` if the client's bytes will do. */
  readonly edited: string | undefined;
  /** `chat` if the text is for `/chat/completions`. */
  readonly dialect?: "chat" | undefined;
}

/** How a turn's request reaches the backend. `Answer` is the transport's own kind of answer. */
export interface Transport<Answer> {
  /** Resolves once the answer has begun. */
  send(outgoing: Outgoing): Promise<Answer>;
  headOf(answer: Answer): AnswerHead | Promise<AnswerHead>;
}

/** A request over the attempts of its turn. */
export interface Resendable {
  readonly outgoing: Outgoing;
  /** Applies what a refusal calls for, and tells whether that changed the request. */
  repair(refusal: Refusal): Promise<boolean>;
}

/** Sends a request until the backend takes it or nothing more can be done. Gives the last answer. */
export async function sendAttempts<Answer>(
  request: Resendable | undefined,
  transport: Transport<Answer>,
  attempts: Attempt[],
): Promise<{ answer: Answer; head: AnswerHead }> {
  for (;;) {
    const sentAt = performance.now();
    let answer: Answer;
    let head: AnswerHead | undefined;
    try {
      answer = await transport.send(request?.outgoing ?? { edited: undefined });
      head = await transport.headOf(answer);
    } finally {
      const code = codeIn(asObject(head?.error ?? head?.denial));
      attempts.push({ status: head?.status, code, durationMs: performance.now() - sentAt });
    }
    const { status, error, isFinal } = head;
    const mayResend = status && error !== undefined && !isFinal && attempts.length < MAX_ATTEMPTS;
    if (!mayResend || !(await request?.repair({ status, body: error }))) return { answer, head };
  }
}

/** Where a request's options come from. */
export interface OptionsSource {
  readonly options: ExchangeOptions;
  /** False for a route that Chat Completions has no counterpart of. */
  readonly mayBeChat: boolean;
  /** The options for a resend, which may need state that the first attempt lacked. */
  afterRefusal(refusal: Refusal): Promise<ExchangeOptions>;
}

/** The client's request with the rules applied. */
export class RewrittenRequest implements Resendable {
  exchange: Exchange<JsonObject>;
  outgoing: Outgoing;
  readonly #sent: JsonObject;
  readonly #guard: Guard;
  readonly #source: OptionsSource;
  readonly #findings: FindingFilter;

  constructor(sent: JsonObject, guard: Guard, source: OptionsSource, onFinding: OnFinding) {
    this.#sent = sent;
    this.#guard = guard;
    this.#source = source;
    this.#findings = new FindingFilter(onFinding);
    this.exchange = this.#open(source.options);
    this.outgoing = outgoingOf(this.exchange, sent);
  }

  async repair(refusal: Refusal): Promise<boolean> {
    const options = await this.#source.afterRefusal(refusal);
    const { repairs, lessons } = this.exchange;
    const exchange = this.#open({ ...options, repairs, lessons, refusal });
    const outgoing = outgoingOf(exchange, this.#sent);
    const textOf = ({ edited }: Outgoing): string => edited ?? printJson(this.#sent);
    if (textOf(outgoing) === textOf(this.outgoing)) return false;
    if (outgoing.dialect && !this.#source.mayBeChat) return false;
    this.exchange = exchange;
    this.outgoing = outgoing;
    return true;
  }

  #open(options: ExchangeOptions): Exchange<JsonObject> {
    return this.#findings.newOnly((onFinding) =>
      this.#guard.open(this.#sent, { ...options, onFinding }),
    );
  }
}

function outgoingOf({ request, chatRequest }: Exchange<JsonObject>, sent: JsonObject): Outgoing {
  if (!chatRequest) return { edited: request === sent ? undefined : printJson(request) };
  // Little of the client's text can be reused, so the faster printer serves unless a number needs it.
  const isExact = !holdsRoundedNumber({ ...request, input: undefined });
  return {
    edited: isExact ? JSON.stringify(chatRequest) : printJson(chatRequest, sent),
    dialect: "chat",
  };
}

type OnFinding = (finding: Finding) => void;

/** Each attempt runs the request rules again. This drops the findings of earlier attempts. */
class FindingFilter {
  readonly #onFinding: OnFinding;
  readonly #reported = new Set<string>();

  constructor(onFinding: OnFinding) {
    this.#onFinding = onFinding;
  }

  /** Findings that come after `open` has returned are about the reply, and all pass. */
  newOnly<T>(open: (onFinding: OnFinding) => T): T {
    let isOpening = true;
    const opened = open((finding) => {
      const key = isOpening && JSON.stringify(finding);
      if (key && this.#reported.has(key)) return;
      if (key) this.#reported.add(key);
      this.#onFinding(finding);
    });
    isOpening = false;
    return opened;
  }
}
