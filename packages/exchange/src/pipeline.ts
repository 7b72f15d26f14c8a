import type { Decoder, Finding, Outgoing, Reply } from "@callward/core";
import {
  countValues,
  type JsonObject,
  measure,
  type NativeReply,
  notify,
  viewOf,
} from "@callward/core/internal";
import { isSuccess, sendOnce, sendTurn, type Sent, type Transport } from "./attempts.js";
import { Claim } from "./claim.js";
import type { ExchangeContext } from "./context.js";
import { codeIn, endOfError, reasonIn, type TurnEnd } from "./outcome.js";
import type { Edited, RequestBody } from "./request-body.js";
import { RequestError } from "./request-error.js";
import type { ChainStore } from "./state/chains.js";
import { ReadState } from "./state/read-state.js";
import { RequestState, type TurnState } from "./state/request-state.js";
import { apiOf, type Route, type TurnRecord } from "./turn-record.js";
import { TurnRecorder } from "./turn-recorder.js";

/** A request is in memory as text, of up to two bytes a character, and parsed. An edit is printed and encoded. */
const COPIES = { read: 4, edited: 7, kept: 2 };
const BYTES_PER_VALUE = 100;

/** Each save writes all calls so far, so past this many, saves come ever more seldom. */
const PROMPT_SAVES = 128;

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

/** Takes one client request through its steps, on any transport: load, send, relay, save and report. */
export class Pipeline {
  readonly recorder: TurnRecorder;
  /** The memory of what the reply holds, and of the bytes that it has yet to get. */
  readonly held: Claim;
  readonly unread: Claim;
  readonly #request: Claim;
  /** The reply keeps their declarations after the request has gone. */
  readonly #tools: Claim;
  readonly #route: Route;
  readonly #context: ExchangeContext;
  readonly #chains: ChainStore;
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
    const isHolding = (): boolean => Boolean((this.#native ?? this.#reply)?.heldSize);
    this.recorder = new TurnRecorder(route, transport, context, isHolding);
    this.held = new Claim(context, this);
    this.unread = new Claim(context, this);
    this.#request = new Claim(context, this);
    this.#tools = new Claim(context, this);
    this.#route = route;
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
      this.recorder.begin(request, body.bytes).awaits = "state";
      const parsedSize = BYTES_PER_VALUE * countValues(request);
      this.#request.set(COPIES.read * body.size + parsedSize);
      this.#tools.set(COPIES.kept * measure(request?.tools).size);
      const print = (outgoing: Outgoing): Edited => {
        this.#request.set(COPIES.edited * body.size + parsedSize);
        return body.print(outgoing);
      };
      const { answer, head, reply, native, decoder } = await (route.kind === "read"
        ? this.#sendRead(route.responseId, transport)
        : this.#sendRequest(request, print, transport));
      this.#request.set(0);
      this.#reply = reply;
      this.#native = native;
      this.recorder.beginResponse().status = head.status;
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
    if (!this.recorder.hasBegun) this.recorder.begin(undefined, body);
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

  /** The one exit: saves state, and emits the record. A later call only saves a newer response. */
  async finish(end: TurnEnd): Promise<void> {
    const reply = this.#reply;
    let usage: TurnRecord["usage"];
    const remembering = this.#state?.remember?.();
    if (reply?.response && reply.response !== this.#savedResponse) {
      this.#savedResponse = reply.response;
      const isSeenComplete = end.outcome === "completed" && !this.#context.signal?.aborted;
      [usage] = await Promise.all([
        this.#state?.save(reply, this.recorder.findings),
        isSeenComplete ? this.#state?.delivered?.clear() : this.saveDelivered(),
      ]);
    }

    await remembering;
    this.free();

    const { threadHash: thread, lessons = [] } = this.#state ?? {};
    this.recorder.emit(end, { thread, usage, lessons });
  }

  async #sendRequest<Answer>(
    request: JsonObject | undefined,
    print: (outgoing: Outgoing) => Edited,
    transport: Transport<Answer>,
  ): Promise<Sent<Answer>> {
    const route = this.#route.kind === "input" ? "input" : "create";
    const view = viewOf(request ?? {}, apiOf(this.#route));
    const state = await RequestState.load(view, route, this.#context, this.#chains);
    this.#state = state;
    const turn = state.open(this.#onFinding, transport.isCompressed === true);
    return sendTurn(turn, {
      route,
      state,
      transport,
      recorder: this.recorder,
      print: request && print,
    });
  }

  /** A read has nothing to rewrite, so it is sent while its state loads. */
  async #sendRead<Answer>(id: string, transport: Transport<Answer>): Promise<Sent<Answer>> {
    const { guard, header } = this.#context;
    if (guard.readProblem) throw new RequestError(guard.readProblem);
    const [state, sent] = await Promise.all([
      ReadState.load(id, this.#chains.records),
      sendOnce(transport, this.recorder),
    ]);
    this.#state = state;
    return {
      ...sent,
      reply: guard.reopen({ carry: state.carry, header, onFinding: this.#onFinding }),
    };
  }

  readonly #onFinding = (finding: Finding): void => {
    if (!this.#state?.wasReported?.(finding)) this.recorder.add(finding);
    notify(this.#context.onFinding, finding);
  };
}
