import type { ExchangeContext } from "./context.js";
import { asFields, decoder, encoder, type Fields, parseObject } from "./json.js";
import { DEFAULT_LIMITS, LimitError, type Limits } from "./limits.js";
import { Links } from "./links.js";
import { refusalIn } from "./recovery.js";
import { type Framing, isTerminal, Relay } from "./relay.js";
import { State } from "./state.js";
import { Turn } from "./turn.js";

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
  /** @throws {@link LimitError} if the message is nested too deep. */
  fromUpstream(message: Uint8Array): void | Promise<void>;
  /** Call when the upstream has closed. Passes on what was held. */
  end(): Promise<void>;
  /** Whether every request has had its answer, so that closing now would cut nothing off. */
  readonly isIdle: boolean;
}

/** Guards every response on one WebSocket connection, across its chains and `stream_id` lanes. */
export const guardSocket = (ends: SocketEnds, context: ExchangeContext): SocketGuard =>
  new Connection(ends, context);

interface Pending {
  readonly turn: Turn;
  readonly relay: Relay<Uint8Array>;
  phase: "sent" | "streaming" | "over";
}

/** Events carry no request's id: within a lane, responses come in the order of their requests. */
interface Lane {
  current: Pending;
  readonly waiting: Pending[];
}

/** OpenAI allows 32. Only lanes with nothing in flight are forgotten. */
const MAX_IDLE_LANES = 64;

const MESSAGES: Framing<Uint8Array> = {
  bytesOf: (message) => message,
  encode: (text) => encoder.encode(text),
};

class Connection implements SocketGuard {
  readonly #ends: SocketEnds;
  readonly #context: ExchangeContext;
  readonly #limits: Limits;
  readonly #state: State;
  readonly #links: Links;
  readonly #lanes = new Map<unknown, Lane>();

  constructor(ends: SocketEnds, context: ExchangeContext) {
    this.#ends = ends;
    this.#context = context;
    this.#limits = { ...DEFAULT_LIMITS, ...context.limits };
    this.#state = new State(context);
    this.#links = new Links(this.#state, "connection");
  }

  get isIdle(): boolean {
    return [...this.#lanes.values()].every(isIdle);
  }

  async fromClient(message: Uint8Array): Promise<void> {
    let request: Fields | undefined;
    try {
      request = parseObject(decoder.decode(message), this.#limits);
    } catch (error) {
      if (!(error instanceof LimitError)) throw error;
      return this.#ends.toClient(
        encoder.encode(JSON.stringify({ type: "error", status: 400, ...error.toJSON() })),
      );
    }
    if (request?.type !== "response.create") return this.#ends.toUpstream(message);
    const turn = await Turn.begin(request, this.#context, this.#state, this.#links);
    this.#enqueue(request.stream_id ?? undefined, {
      turn,
      relay: new Relay(turn, MESSAGES, this.#limits),
      phase: "sent",
    });
    const edited = turn.editedRequest();
    this.#ends.toUpstream(edited === undefined ? message : encoder.encode(edited));
  }

  fromUpstream(message: Uint8Array): void | Promise<void> {
    const text = decoder.decode(message);
    const [only] = this.#lanes.size === 1 ? this.#lanes.values() : [];
    if (only?.current.relay.ignores(text)) return this.#ends.toClient(message);

    const event = parseObject(text, this.#limits);
    const lane = event ? this.#laneOf(event) : only;
    if (!lane) return this.#ends.toClient(message);
    const next = event && startsNext(lane.current, event) ? lane.waiting.shift() : undefined;
    if (!next) return this.#receive(lane, message, event);
    const previous = lane.current;
    lane.current = next;
    return this.#close(previous).then(() => this.#receive(lane, message, event));
  }

  async end(): Promise<void> {
    for (const { current } of this.#lanes.values()) await this.#close(current);
    this.#lanes.clear();
  }

  /** Not every backend echoes `stream_id`, and error frames often lack it. */
  #laneOf({ stream_id, type }: Fields): Lane | undefined {
    const named = this.#lanes.get(stream_id ?? undefined);
    if (stream_id != null || (named && !isIdle(named))) return named;
    const busy = [...this.#lanes.values()].filter((lane) => !isIdle(lane));
    if (type === "error" && busy.length > 1) return named;
    return busy.find(({ current }) => current.phase === "streaming") ?? busy[0] ?? named;
  }

  #enqueue(streamId: unknown, pending: Pending): void {
    const lane = this.#lanes.get(streamId);
    if (lane) lane.waiting.push(pending);
    else this.#lanes.set(streamId, { current: pending, waiting: [] });
    for (const [id, each] of this.#lanes) {
      if (this.#lanes.size <= MAX_IDLE_LANES) break;
      if (isIdle(each)) this.#lanes.delete(id);
    }
  }

  #receive(lane: Lane, message: Uint8Array, event: Fields | undefined): void | Promise<void> {
    const { current } = lane;
    const isFirstWord = event?.type === "error" && current.phase === "sent";
    // A resend would overtake any request that waits behind this one.
    const refusal =
      isFirstWord && lane.waiting.length === 0 && refusalIn(event.status ?? 400, event);
    if (!refusal) return this.#forward(current, message, event);
    return current.turn
      .repair(refusal)
      .then((mended) =>
        mended
          ? this.#ends.toUpstream(encoder.encode(mended))
          : this.#forward(current, message, event),
      );
  }

  #forward(pending: Pending, message: Uint8Array, event: Fields | undefined): void | Promise<void> {
    if (event && (event.type === "error" || isTerminal(event))) {
      pending.phase = "over";
    } else if (event?.response) {
      if (pending.phase === "sent") pending.turn.accept();
      pending.phase = "streaming";
    }
    try {
      pending.relay.push(message, event);
    } catch (error) {
      if (!(error instanceof LimitError)) throw error;
      pending.relay.stop(error);
    }
    return this.#flush(pending);
  }

  async #close(pending: Pending): Promise<void> {
    pending.relay.end();
    await this.#flush(pending);
  }

  #flush({ relay }: Pending): void | Promise<void> {
    const send = (messages: readonly Uint8Array[]): void => {
      for (const message of messages) this.#ends.toClient(message);
    };
    const due = relay.take();
    return due instanceof Promise ? due.then(send) : send(due);
  }
}

const isIdle = ({ current, waiting }: Lane): boolean =>
  current.phase === "over" && waiting.length === 0;

function startsNext({ phase, turn }: Pending, event: Fields): boolean {
  if (phase !== "over") return phase === "streaming" && event.type === "response.created";
  const isAboutLast =
    event.response !== undefined &&
    asFields(event.response)?.id === asFields(turn.reply.response)?.id;
  const isSteering = typeof event.type === "string" && event.type.startsWith("response.steer");
  return !isSteering && !(isAboutLast && isTerminal(event));
}
