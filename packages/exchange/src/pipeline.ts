import type { Finding, Reply } from "@callward/core";
import { asObject, asText, countValues, type JsonObject, notify } from "@callward/core/internal";
import type { ExchangeContext } from "./context.js";
import { codeIn, type Ending, endingOfError, reasonIn } from "./ending.js";
import { type AnswerHead, RewrittenRequest, sendAttempts, type Transport } from "./retry.js";
import type { ChainStore } from "./state/chains.js";
import { ReadState } from "./read-state.js";
import { RequestError } from "./request-error.js";
import { RequestState, type TurnState } from "./request-state.js";
import type { Attempt, Route, TurnRecord } from "./turn-record.js";

/** A request is in memory as text, parsed, and perhaps rewritten. */
const COPIES = 3;
const BYTES_PER_VALUE = 100;

/** Each save writes all calls so far, so past this many they come ever more seldom. */
const PROMPT_SAVES = 128;

/** Longer than any real model's name. */
const MAX_MODEL_LENGTH = 128;

/** These write a 0 for a count that the backend left out. */
const FILLS_USAGE = new Set(["usage-counters", "required-members"]);

const NO_CHAT_READ = {
  code: "callward_chat_only",
  message:
    "The backend speaks only Chat Completions, which stores no responses. Keep the response that you get from the POST.",
};
const NO_CHAT_INPUT = {
  code: "callward_chat_only",
  message:
    "The backend speaks only Chat Completions, which neither compacts nor counts tokens. Ask the model for a summary, or read `usage` from a response.",
};

/** The backend's last answer. If it is a response, the transport relays it through `reply`. */
export interface Answered<Answer> {
  readonly answer: Answer;
  readonly reply: Reply;
  readonly isResponse: boolean;
  /** The body of a refusal, if a rule changed it. */
  readonly error: JsonObject | undefined;
}

/** The parts of a turn record that are gathered on the way. */
interface Draft {
  readonly time: number;
  readonly startedAt: number;
  readonly attempts: Attempt[];
  readonly findings: Finding[];
  addedMs?: number;
  isPrewarm?: true;
}

const newDraft = (): Draft => ({
  time: Date.now(),
  startedAt: performance.now(),
  attempts: [],
  findings: [],
});

/**
 * One client request and its response, on any transport:
 * load state → rewrite → send, and resend after a refusal → relay → save state → report.
 */
export class Turn {
  readonly #route: Route;
  readonly #transport: TurnRecord["transport"];
  readonly #context: ExchangeContext;
  readonly #chains: ChainStore;
  /** Unset once the record has been emitted. */
  #draft: Draft | undefined = newDraft();
  #model: string | undefined;
  #state: TurnState | undefined;
  #reply: Reply | undefined;
  #savedResponse: object | undefined;
  #progress = 0;
  #nextSave = 0;

  constructor(
    route: Route,
    transport: TurnRecord["transport"],
    context: ExchangeContext,
    chains: ChainStore,
  ) {
    this.#route = route;
    this.#transport = transport;
    this.#context = context;
    this.#chains = chains;
  }

  /**
   * Takes the turn as far as the backend's last answer. Unless that is a response, the turn is over.
   *
   * @param parse Gives the request's body, or `undefined` if that is not a JSON object.
   * @param size The body's length in bytes.
   */
  async send<Answer>(
    parse: () => JsonObject | undefined,
    size: number,
    transport: Transport<Answer>,
  ): Promise<Answered<Answer>> {
    const draft = (this.#draft ??= newDraft());
    let free: (() => void) | undefined;
    const parseAndReserve = (): JsonObject | undefined => {
      const body = parse();
      free = this.#context.reserve?.(COPIES * size + BYTES_PER_VALUE * countValues(body));
      return body;
    };
    try {
      const route = this.#route;
      const { answer, head, reply, accept } = await (route.kind === "read"
        ? this.#sendRead(route.responseId, transport, draft)
        : this.#sendRequest(parseAndReserve(), transport, draft));
      this.#reply = reply;
      const { status } = head;
      const isAccepted = status !== undefined && status >= 200 && status < 300;
      const error = reply.refuse(asObject(head.error));
      if (!isAccepted) {
        const body = error ?? head.error ?? head.denial;
        await this.finish({
          outcome: status ? "refused" : "cut",
          code: codeIn(asObject(body)),
          reason: reasonIn(body),
        });
      } else if (route.kind === "input") await this.finish({ outcome: "completed" });
      else await accept?.();
      return {
        answer,
        reply,
        isResponse: isAccepted && route.kind !== "input",
        error: error === head.error ? undefined : error,
      };
    } catch (error) {
      await this.finish(endingOfError(error));
      throw error;
    } finally {
      free?.();
    }
  }

  /** Whether the client may resume this stream elsewhere while this connection seems alive. */
  get isResumable(): boolean {
    return this.#state?.isResumable ?? false;
  }

  /** Saves what a resumed stream would need so far. */
  async saveProgress(): Promise<void> {
    if (++this.#progress < this.#nextSave) return;
    this.#nextSave = this.#progress < PROMPT_SAVES ? 0 : this.#progress * 1.25;
    if (this.#reply) await this.#state?.saveChain(this.#reply);
  }

  /** Saves the side effects that are about to reach the client, if there are new ones. */
  saveDelivered(): Promise<void> | undefined {
    return this.#reply && this.#state?.delivered?.add(this.#reply.delivered);
  }

  /** After steering, the backend starts another response unasked. It gets a record of its own. */
  beginResponse(): void {
    this.#draft ??= newDraft();
  }

  /** The one exit: saves state, and emits the record. A later call only saves a newer response. */
  async finish({ outcome, code, reason }: Ending): Promise<void> {
    const { signal, upstream, turnId, onUsage, onTurn } = this.#context;
    const hasClientLeft = signal?.aborted && (outcome === "cut" || outcome === "unreachable");
    const reply = this.#reply;
    const response = asObject(reply?.response);
    let usage: TurnRecord["usage"];
    if (reply && response && response !== this.#savedResponse) {
      this.#savedResponse = response;
      const isSeenComplete = outcome === "completed" && !signal?.aborted;
      [usage] = await Promise.all([
        this.#state?.save(reply, this.report, this.#draft?.findings ?? []),
        isSeenComplete ? this.#state?.delivered?.clear() : this.saveDelivered(),
      ]);
    }
    if (usage) {
      const { inputTokens, cachedTokens, isCacheBreak } = usage;
      notify(onUsage, { inputTokens, cachedTokens, isCacheBreak });
    }

    const draft = this.#draft;
    this.#draft = undefined;
    if (!draft || !onTurn) return;
    const { startedAt, ...gathered } = draft;
    const isFilledIn =
      draft.findings.some(({ rule }) => FILLS_USAGE.has(rule)) && usage?.cachedTokens === 0;
    const record: TurnRecord = {
      ...gathered,
      id: (this.#transport === "http" && turnId) || crypto.randomUUID(),
      transport: this.#transport,
      route: this.#route.kind,
      upstream,
      model: this.#model,
      thread: this.#state?.threadHash,
      ...(hasClientLeft ? { outcome: "cancelled" } : { outcome, code }),
      status: draft.attempts.at(-1)?.status,
      durationMs: performance.now() - startedAt,
      usage: usage && isFilledIn ? { ...usage, isCacheUnknown: true } : usage,
      lessons: this.#state?.lessons ?? [],
    };
    notify((done: TurnRecord) => onTurn(done, { reason }), record);
  }

  async #sendRequest<Answer>(
    body: JsonObject | undefined,
    transport: Transport<Answer>,
    draft: Draft,
  ): Promise<Sent<Answer>> {
    const sent = body ?? {};
    this.#model = asText(sent.model)?.slice(0, MAX_MODEL_LENGTH);
    if (sent.generate === false) draft.isPrewarm = true;
    const state = await RequestState.load(sent, this.#route, this.#context, this.#chains);
    this.#state = state;
    const request = new RewrittenRequest(sent, this.#context.guard, state, this.report);
    if (request.exchange.problem) throw new RequestError(request.exchange.problem);
    if (request.outgoing.dialect && !state.mayBeChat) throw new RequestError(NO_CHAT_INPUT);
    draft.addedMs = performance.now() - draft.startedAt;
    const last = await sendAttempts(body && request, transport, draft.attempts);
    const { exchange } = request;
    return { ...last, reply: exchange.reply, accept: () => state.accept(exchange) };
  }

  /** A read has nothing to rewrite, so it is sent while its state loads. */
  async #sendRead<Answer>(
    id: string,
    transport: Transport<Answer>,
    draft: Draft,
  ): Promise<Sent<Answer>> {
    if (this.#context.guard.dialect) throw new RequestError(NO_CHAT_READ);
    draft.addedMs = performance.now() - draft.startedAt;
    const [state, last] = await Promise.all([
      ReadState.load(id, this.#chains.records),
      sendAttempts(undefined, transport, draft.attempts),
    ]);
    this.#state = state;
    const reply = this.#context.guard.reopen({ carry: state.carry, onFinding: this.report });
    return { ...last, reply };
  }

  /** Adds a finding to the turn's record. */
  readonly report = (finding: Finding): void => {
    // A finding about an event that came after the end must still reach a record.
    if (!this.#state?.wasReported?.(finding)) (this.#draft ??= newDraft()).findings.push(finding);
    notify(this.#context.onFinding, finding);
  };
}

interface Sent<Answer> {
  readonly answer: Answer;
  readonly head: AnswerHead;
  readonly reply: Reply;
  /** To be called if the backend took the request. */
  readonly accept?: () => Promise<void>;
}
