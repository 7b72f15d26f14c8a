import type { Decoder, Finding, Outgoing, Refusal, Reply } from "@callward/core";
import {
  asksForCompaction,
  asText,
  countValues,
  type JsonObject,
  measure,
  type NativeReply,
  nativeReplyOf,
  notify,
  viewOf,
} from "@callward/core/internal";
import { Claim } from "./claim.js";
import type { ExchangeContext, TurnTap } from "./context.js";
import { codeIn, endOfError, reasonIn, type TurnEnd } from "./outcome.js";
import { type Edited, RequestBody } from "./request-body.js";
import { RequestError } from "./request-error.js";
import type { ChainStore } from "./state/chains.js";
import { ReadState } from "./state/read-state.js";
import { RequestState, type TurnState } from "./state/request-state.js";
import {
  apiOf,
  type Attempt,
  type Route,
  type TurnProgress,
  type TurnRecord,
  type TurnStart,
} from "./turn-record.js";

/** A request is in memory as text, of up to two bytes a character, and parsed. An edit is printed and encoded. */
const COPIES = { read: 4, edited: 7, kept: 2 };
const BYTES_PER_VALUE = 100;

/** Each save writes all calls so far, so past this many, saves come ever more seldom. */
const PROMPT_SAVES = 128;

/** Longer than any real model's name. */
const MAX_MODEL_LENGTH = 128;

/** What the start of the backend's answer says. */
export interface AnswerHead {
  /** `undefined` if the connection closed with no answer. */
  readonly status: number | undefined;
  /** The body of an error, parsed if it is JSON. Under status 200, a failure before any output. */
  readonly error?: unknown;
  readonly hasRetryAfter?: boolean | undefined;
  /** True if the error came with no status, and `status` only stands in for one. */
  readonly lacksStatus?: boolean;
  /** True if the transport could not send the request again now. */
  readonly isFinal?: boolean;
}

/** How far to read into a response, to see whether it fails. */
export interface LookAhead {
  readonly holdMs: number;
  readonly awaitsCompaction: boolean;
}

const NO_LOOK: LookAhead = { holdMs: 0, awaitsCompaction: false };
/** Nobody watches a compaction stream, and Codex waits five minutes for an event. */
const COMPACTION_LOOK: LookAhead = { holdMs: 240_000, awaitsCompaction: true };

/** How a request reaches the backend. `Answer` is the transport's own kind of answer. */
export interface Transport<Answer> {
  /** Resolves once the answer has begun. With nothing `edited`, it sends the client's request as it came. */
  send(edited: Edited | undefined, path: string | undefined): Promise<Answer>;
  headOf(answer: Answer, look: LookAhead): AnswerHead | Promise<AnswerHead>;
  /** Lets go of an answer that the client will not get. */
  discard?(answer: Answer): void;
  /** Whether the client's request is compressed. */
  readonly isCompressed?: boolean | undefined;
}

/** The backend's last answer. If it is a response, the transport relays it through `reply`. */
export interface Answered<Answer> {
  readonly answer: Answer;
  readonly reply: Reply;
  readonly native: NativeReply | undefined;
  readonly decoder: Decoder | undefined;
  readonly isResponse: boolean;
  /** The body of a refusal, if a rule changed it. */
  readonly error: unknown;
}

/** The parts of a turn record that are gathered on the way. */
interface Draft {
  readonly start: TurnStart;
  readonly startedAt: number;
  readonly attempts: Attempt[];
  readonly findings: Finding[];
  /** Not set for a record that only takes findings which came after the end. */
  awaits?: TurnProgress["awaits"];
  addedMs?: number;
  /** Of the answer that the client got. */
  status?: number | undefined;
}

/** Takes one client request through its steps, on any transport: load, send, relay, save and report. */
export class Pipeline {
  /** What `onStart` gave for this request. */
  tap: TurnTap | undefined;
  /** The memory of what the reply holds, and of the bytes that it has yet to get. */
  readonly held: Claim;
  readonly unread: Claim;
  readonly #request: Claim;
  /** The reply keeps their declarations after the request has gone. */
  readonly #tools: Claim;
  readonly #route: Route;
  readonly #transport: TurnRecord["transport"];
  readonly #context: ExchangeContext;
  readonly #chains: ChainStore;
  readonly #createdAt = performance.now();
  /** Set from the start of a turn until its record is emitted. */
  #draft: Draft | undefined;
  #start: TurnStart | undefined;
  #state: TurnState | undefined;
  #reply: Reply | undefined;
  #native: NativeReply | undefined;
  #savedResponse: object | undefined;
  #progress = 0;
  #nextSave = 0;

  constructor(
    route: Route,
    transport: TurnRecord["transport"],
    context: ExchangeContext,
    chains: ChainStore,
  ) {
    this.held = new Claim(context, this);
    this.unread = new Claim(context, this);
    this.#request = new Claim(context, this);
    this.#tools = new Claim(context, this);
    this.#route = route;
    this.#transport = transport;
    this.#context = context;
    this.#chains = chains;
  }

  /**
   * Takes the turn as far as the backend's last answer. Unless that is a response, the turn is over.
   */
  async send<Answer>(body: RequestBody, transport: Transport<Answer>): Promise<Answered<Answer>> {
    const route = this.#route;
    try {
      const request = route.kind === "read" ? undefined : this.parse(body);
      this.#begin(request, body.bytes).awaits = "state";
      const sizeAt = (copies: number): number =>
        copies * body.size + BYTES_PER_VALUE * countValues(request);
      this.#request.set(sizeAt(COPIES.read));
      this.#tools.set(COPIES.kept * measure(request?.tools).size);
      const print = (outgoing: Outgoing): Edited | undefined => {
        if (!outgoing.json) return undefined;
        this.#request.set(sizeAt(COPIES.edited));
        return body.print(outgoing);
      };
      const { answer, head, reply, native, decoder } = await (route.kind === "read"
        ? this.#sendRead(route.responseId, transport)
        : this.#sendRequest(request, print, transport));
      this.#request.set(0);
      this.#reply = reply;
      this.#native = native;
      this.beginResponse().status = head.status;
      const sentError = isSuccess(head) ? undefined : head.error;
      const error = (native ?? reply).refuse(sentError, head.status);
      if (!isSuccess(head)) {
        await this.finish({
          outcome: head.status ? "refused" : "cut",
          code: codeIn(error),
          reason: reasonIn(error),
        });
      } else if (route.kind === "input") await this.finish({ outcome: "completed" });
      const isResponse = isSuccess(head) && route.kind !== "input";
      return {
        answer,
        reply,
        native,
        decoder,
        isResponse,
        error: error === sentError ? undefined : error,
      };
    } catch (error) {
      await this.fail(error, body.bytes);
      throw error;
    }
  }

  /** Claims the memory that parsing takes, and parses. */
  parse(body: RequestBody): JsonObject | undefined {
    this.#request.set(COPIES.read * body.size);
    return body.parse();
  }

  free(): void {
    for (const claim of [this.#request, this.#tools, this.held, this.unread]) claim.set(0);
  }

  /** Ends the turn with callward's own error, or with what sending threw. */
  fail(error: unknown, body: Uint8Array | undefined): Promise<void> {
    if (!this.#start) this.#begin(undefined, body);
    return this.finish(endOfError(error));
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

  /** After steering, the backend starts another response unasked. It is a turn of its own. */
  beginResponse(): Draft {
    const draft = this.#openDraft();
    draft.awaits = "response";
    return draft;
  }

  /** The one exit: saves state, and emits the record. A later call only saves a newer response. */
  async finish({ outcome, code, reason }: TurnEnd): Promise<void> {
    const { signal, onTurn } = this.#context;
    const reply = this.#reply;
    let usage: TurnRecord["usage"];
    const remembering = this.#state?.remember?.();
    if (reply?.response && reply.response !== this.#savedResponse) {
      this.#savedResponse = reply.response;
      const isSeenComplete = outcome === "completed" && !signal?.aborted;
      [usage] = await Promise.all([
        this.#state?.save(reply, this.#draft?.findings ?? []),
        isSeenComplete ? this.#state?.delivered?.clear() : this.saveDelivered(),
      ]);
    }

    await remembering;
    this.free();

    const draft = this.#draft;
    this.#draft = undefined;
    if (!draft) return;
    const { start, startedAt, awaits: _, ...gathered } = draft;
    const hasClientLeft = signal?.aborted && (outcome === "cut" || outcome === "unreachable");
    const record: TurnRecord = {
      ...start,
      ...gathered,
      thread: this.#state?.threadHash,
      ...(hasClientLeft ? { outcome: "cancelled" } : { outcome, code }),
      status: draft.status ?? draft.attempts.at(-1)?.status,
      durationMs: performance.now() - startedAt,
      usage,
      lessons: this.#state?.lessons ?? [],
    };
    notify(this.tap?.onTurn, record);
    notify((done: TurnRecord) => onTurn?.(done, { reason }), record);
  }

  #openDraft(): Draft {
    return this.#draft ?? this.#begin(this.#start, undefined);
  }

  #progressOf({ awaits, attempts, findings }: Draft): TurnProgress | undefined {
    const isHolding = awaits === "response" && Boolean((this.#native ?? this.#reply)?.heldSize);
    return awaits && { awaits: isHolding ? "call" : awaits, attempts, findings };
  }

  /** Announces a turn, and starts its record. */
  #begin(
    request: { model?: unknown; generate?: unknown } | undefined,
    body: Uint8Array | undefined,
  ): Draft {
    const { upstream, turnId, tokenLabel, onStart } = this.#context;
    const isFirst = !this.#start;
    const start: TurnStart = {
      id: (isFirst && this.#transport === "http" && turnId) || crypto.randomUUID(),
      time: Date.now(),
      transport: this.#transport,
      route: this.#route.kind,
      api: apiOf(this.#route),
      upstream,
      model: asText(request?.model)?.slice(0, MAX_MODEL_LENGTH),
      ...(request?.generate === false && { isPrewarm: true }),
      ...(tokenLabel !== undefined && { tokenLabel }),
    };
    const startedAt = isFirst ? this.#createdAt : performance.now();
    const draft: Draft = { start, startedAt, attempts: [], findings: [] };
    this.#start = start;
    // A closure here would keep `body` alive for as long as the turn runs.
    const progress = this.#progressOf.bind(this, draft);
    notify((started: TurnStart) => {
      const tap = onStart?.(started, body, progress);
      this.tap ??= tap || undefined;
      // `notify` handles the rejection of a listener that is async.
      return tap;
    }, start);
    return (this.#draft = draft);
  }

  async #sendRequest<Answer>(
    request: JsonObject | undefined,
    print: (outgoing: Outgoing) => Edited | undefined,
    transport: Transport<Answer>,
  ): Promise<Sent<Answer>> {
    const route = this.#route.kind === "input" ? "input" : "create";
    const view = viewOf(request ?? {}, apiOf(this.#route));
    const state = await RequestState.load(view, route, this.#context, this.#chains);
    this.#state = state;
    const turn = state.open(this.#onFinding, transport.isCompressed === true);
    const mayLook = request && route === "create" && !state.isResumable;
    const look = (): LookAhead =>
      asksForCompaction(turn.request) ? COMPACTION_LOOK : { ...NO_LOOK, holdMs: state.holdMs };
    /** The last refusal of an attempt that was no guess. The client gets it if the guesses fail. */
    let original: Sent<Answer> | undefined;
    let answered: Sent<Answer> | undefined;
    try {
      while (!turn.problem) {
        const { reply, decoder, isGuess } = turn;
        const native = nativeReplyOf(turn);
        // A body that is no JSON object goes as it came, and once.
        const sent = {
          ...(await this.#attempt(
            transport,
            request && [print(turn.outgoing), turn.outgoing.path],
            mayLook ? look() : NO_LOOK,
          )),
          reply,
          native,
          decoder,
        };
        const refusal = request && refusalIn(sent.head);
        if (!refusal && (isSuccess(sent.head) || !isGuess)) {
          if (isSuccess(sent.head) && route === "create") await state.accept(turn);
          return (answered = sent);
        }
        const spare = isGuess ? sent : original;
        if (spare) transport.discard?.(spare.answer);
        if (!isGuess) original = sent;
        const goesOn =
          refusal && (turn.refused(refusal, await state.recoverCarry(refusal)) || turn.problem);
        if (!goesOn) return (answered = original ?? sent);
      }
      throw new RequestError(turn.problem);
    } catch (error) {
      if (turn.isGuess && original) return (answered = original);
      throw error;
    } finally {
      if (original && original !== answered) transport.discard?.(original.answer);
    }
  }

  /** A read has nothing to rewrite, so it is sent while its state loads. */
  async #sendRead<Answer>(id: string, transport: Transport<Answer>): Promise<Sent<Answer>> {
    const { guard, header } = this.#context;
    if (guard.readProblem) throw new RequestError(guard.readProblem);
    const [state, sent] = await Promise.all([
      ReadState.load(id, this.#chains.records),
      this.#attempt(transport, undefined, NO_LOOK),
    ]);
    this.#state = state;
    return {
      ...sent,
      reply: guard.reopen({ carry: state.carry, header, onFinding: this.#onFinding }),
    };
  }

  async #attempt<Answer>(
    transport: Transport<Answer>,
    outgoing: readonly [edited: Edited | undefined, path: string] | undefined,
    look: LookAhead,
  ): Promise<Pick<Sent<Answer>, "answer" | "head">> {
    const draft = this.#openDraft();
    draft.awaits = "answer";
    const sentAt = performance.now();
    draft.addedMs ??= sentAt - draft.startedAt;
    let head: AnswerHead | undefined;
    try {
      const answer = await transport.send(outgoing?.[0], outgoing?.[1]);
      head = await transport.headOf(answer, look);
      return { answer, head };
    } finally {
      draft.attempts.push({
        status: head?.status,
        code: codeIn(head?.error),
        durationMs: performance.now() - sentAt,
      });
    }
  }

  readonly #onFinding = (finding: Finding): void => {
    // A finding about an event that came after the end must still reach a record.
    if (!this.#state?.wasReported?.(finding)) this.#openDraft().findings.push(finding);
    notify(this.#context.onFinding, finding);
  };
}

interface Sent<Answer> {
  readonly answer: Answer;
  readonly head: AnswerHead;
  readonly reply: Reply;
  readonly native?: NativeReply | undefined;
  readonly decoder?: Decoder | undefined;
}

const isSuccess = ({ status }: AnswerHead): boolean =>
  status !== undefined && status >= 200 && status < 300;

/** `undefined` if the answer is none, or the request could not be sent again. */
function refusalIn(head: AnswerHead): Refusal | undefined {
  const { status, error: body, isFinal, hasRetryAfter, lacksStatus } = head;
  if (!status || body === undefined || isFinal) return undefined;
  return { status: lacksStatus ? 200 : status, body, hasRetryAfter };
}
