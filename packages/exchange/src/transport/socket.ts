import { printJson } from "@callward/core";
import { isTerminal, type JsonObject, notify } from "@callward/core/internal";
import type { ExchangeContext } from "../context.js";
import { decoder, encoder, parseObject } from "../json.js";
import { DEFAULT_LIMITS, type Limits } from "../limits.js";
import { Pipeline } from "../pipeline.js";
import type { Relay } from "../relay.js";
import { bytesOf, type Edited, RequestBody } from "../request-body.js";
import { RequestError } from "../request-error.js";
import { ChainStore } from "../state/chains.js";
import { Records } from "../state/records.js";
import { type Lane, Lanes } from "./lanes.js";
import { isAnswer, type SocketAnswer, SocketTurn } from "./socket-turn.js";

/** Eight times what OpenAI runs at once on one connection. */
const MAX_OPEN_TURNS = 128;

/** The two ends of a WebSocket that the guard sits in. Each takes one text message. */
export interface SocketEnds {
  toUpstream(message: Uint8Array): void;
  toClient(message: Uint8Array): void;
}

/**
 * Guards the text messages of one WebSocket. Where a call gives a promise, wait for it before you
 * hand over the next message from the same side.
 */
export interface SocketGuard {
  fromClient(message: Uint8Array): Promise<void>;
  /** @throws `LimitError` if the message is nested too deep. */
  fromUpstream(message: Uint8Array): void | Promise<void>;
  /** Call when the upstream has closed. Passes on what was held. */
  end(): Promise<void>;
  /** Whether every request has had its answer, so that closing now would cut nothing off. */
  readonly isIdle: boolean;
}

/** Guards every response on one WebSocket connection, across its chains and `stream_id` lanes. */
export const guardSocket = (ends: SocketEnds, context: ExchangeContext): SocketGuard =>
  new Connection(ends, context);

class Connection implements SocketGuard {
  readonly #ends: SocketEnds;
  readonly #context: ExchangeContext;
  readonly #limits: Limits;
  readonly #chains: ChainStore;
  readonly #lanes = new Lanes();

  constructor(ends: SocketEnds, context: ExchangeContext) {
    this.#ends = ends;
    this.#context = context;
    this.#limits = { ...DEFAULT_LIMITS, ...context.limits };
    this.#chains = new ChainStore(new Records(context), "connection");
  }

  get isIdle(): boolean {
    return this.#lanes.areIdle;
  }

  async fromClient(message: Uint8Array): Promise<void> {
    const pipeline = new Pipeline({ kind: "create" }, "websocket", this.#context, this.#chains);
    try {
      const body = new RequestBody(message, this.#context, this.#limits);
      const request = pipeline.parse(body);
      if (request?.type === "response.create") {
        return await this.#create(pipeline, request, body);
      }
      pipeline.free();
      const edited = request?.type === "response.inject" ? this.#inject(request) : request;
      this.#ends.toUpstream(
        edited === request
          ? message
          : bytesOf(body.print({ json: edited, body: printJson(edited) })),
      );
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      await pipeline.fail(error, message);
      this.#ends.toClient(encode({ type: "error", status: error.status, ...error.toJSON() }));
    }
  }

  fromUpstream(message: Uint8Array): void | Promise<void> {
    const text = decoder.decode(message);
    const { only } = this.#lanes;
    if (only?.current.relay?.ignores(text)) {
      notify(only.current.pipeline.recorder.tap?.onMessage, message);
      return this.#ends.toClient(message);
    }

    const event = parseObject(text, this.#limits);
    const lane = event ? this.#lanes.of(event) : only;
    if (!lane) return this.#ends.toClient(message);
    const previous = lane.current;
    const next = event && previous.isFollowedBy(event) ? lane.waiting.shift() : undefined;
    if (!next) return this.#receive(lane, message, event);
    lane.current = next;
    return this.#close(previous).then(() => this.#receive(lane, message, event));
  }

  async end(): Promise<void> {
    for (const turn of this.#lanes.turns) await this.#close(turn);
    this.#lanes.clear();
  }

  #create(pipeline: Pipeline, request: JsonObject, body: RequestBody): Promise<void> {
    if (this.#lanes.turns.filter(({ phase }) => phase !== "over").length >= MAX_OPEN_TURNS) {
      const advice = `${MAX_OPEN_TURNS} requests on this WebSocket await their responses. Send the next when one has ended.`;
      throw new RequestError({ code: "callward_queue_limit", message: advice }, 503);
    }
    const socketTurn = new SocketTurn(pipeline);
    let isInLane = false;
    const send = (edited: Edited | undefined): void => {
      // Not sooner, or an event that comes while state loads would be taken for the answer.
      if (!isInLane) this.#lanes.add(request.stream_id, socketTurn);
      isInLane = true;
      this.#ends.toUpstream(bytesOf(edited ?? [body.bytes ?? new Uint8Array(0)]));
    };
    return socketTurn.start(body, send, this.#limits);
  }

  #inject(message: JsonObject): JsonObject {
    const turn = this.#lanes.turns.find(({ responseId }) => responseId === message.response_id);
    return turn?.relay?.reply.inject(message) ?? message;
  }

  #receive(lane: Lane, message: Uint8Array, event: JsonObject | undefined): void | Promise<void> {
    const turn = lane.current;
    notify(turn.pipeline.recorder.tap?.onMessage, message);
    if (turn.relay) return this.#relay(turn, message, event);
    if (!event || !isAnswer(event) || turn.phase === "over") return this.#ends.toClient(message);
    const status = typeof event.status === "number" ? event.status : 400;
    // A resend would overtake any request that waits behind this one.
    const refusal = {
      status,
      lacksStatus: status !== event.status,
      error: event,
      isFinal: lane.waiting.length > 0,
    };
    const head = event.type === "error" ? refusal : { status: 200 };
    return this.#answer(turn, { ...head, message, event });
  }

  async #answer(turn: SocketTurn, answer: SocketAnswer): Promise<void> {
    await turn.answer(answer);
    const { message, event } = turn.answered ?? {};
    turn.answered = undefined;
    // Nothing is due if the request has been sent again.
    if (message) await this.#relay(turn, message, event);
  }

  #relay(
    turn: SocketTurn,
    message: Uint8Array,
    event: JsonObject | undefined,
  ): void | Promise<void> {
    const { relay } = turn;
    if (!relay) return;
    if (event && (event.type === "error" || isTerminal(event))) turn.phase = "over";
    else if (event?.response) turn.phase = "streaming";
    relay.push(message, event);
    const standIns = relay.reply.takeInjection();
    if (standIns) this.#ends.toUpstream(encode(standIns));
    return this.#flush(relay);
  }

  async #close(turn: SocketTurn): Promise<void> {
    // A turn whose send threw is over, and awaits no answer.
    if (!turn.relay) {
      return turn.phase === "over" ? undefined : this.#answer(turn, { status: undefined });
    }
    turn.relay.end();
    await this.#flush(turn.relay);
  }

  #flush(relay: Relay<Uint8Array>): void | Promise<void> {
    const send = (messages: readonly Uint8Array[]): void => {
      for (const message of messages) this.#ends.toClient(message);
    };
    const due = relay.take();
    return due instanceof Promise ? due.then(send) : send(due);
  }
}

const encode = (message: unknown): Uint8Array => encoder.encode(printJson(message));
