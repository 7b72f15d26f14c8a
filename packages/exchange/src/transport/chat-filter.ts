// Turns the body of a chat answer into that of a response, which is then guarded like any other.
import { createStreamDecoder, decodeResponse } from "@callward/chat";
import type { Finding, Reply } from "@callward/core";
import { asObject, asText, isTerminal, type JsonObject, readError } from "@callward/core/internal";
import { createFrameSplitter, type Frame } from "@callward/sse";
import { decoder, encoder, parseObject } from "../json.js";
import { LimitError, type Limits } from "../limits.js";
import type { Turn } from "../pipeline.js";
import { type Framing, Relay } from "../relay.js";
import {
  asLimitError,
  type BodyFilter,
  createBodyFilter,
  join,
  NOTHING,
  startOf,
} from "./body-filter.js";
import { createSlabEncoder } from "./slab-encoder.js";

/** Codex's idle timer runs while a long call is held, and only an event resets it. */
const KEEPALIVE_MS = 15_000;

const OTHER_CHOICE: Finding = {
  rule: "chat-dialect",
  action: "reported",
  message:
    "The backend put a call in a second choice, which a response has no place for; it did not run.",
};

/** The client gets the form that it asked for, whichever the backend answers in. */
export function decodingChat(
  reply: Reply,
  turn: Turn,
  request: JsonObject,
  limits: Limits,
): { filter: BodyFilter; contentType: string } {
  const answer = new ChatAnswer(request, limits, () => turn.report(OTHER_CHOICE));
  if (request.stream === true) {
    const relay = new Relay(reply, turn, eventStream(), limits);
    return { filter: asEvents(answer, relay, limits), contentType: "text/event-stream" };
  }
  const guarded = createBodyFilter(reply, turn, limits);
  return { filter: asJson(answer, guarded, limits), contentType: "application/json" };
}

function eventStream(): Framing<Uint8Array> {
  const encode = createSlabEncoder();
  return {
    endsAtError: false,
    bytesOf: (frame) => frame,
    // Compact JSON has no line break, which `encodeFrame` would search it for.
    encode: (data, event) => encode(`event: ${event}\ndata: ${data}\n\n`),
  };
}

/** The relay gets the events as they are made, which spares splitting and parsing them again. */
function asEvents(answer: ChatAnswer, relay: Relay<Uint8Array>, limits: Limits): BodyFilter {
  let sentAt = Date.now();

  function read(step: () => void): void {
    let stop: LimitError | undefined;
    try {
      step();
    } catch (error) {
      stop = asLimitError(error, limits);
    }
    const now = Date.now();
    for (const event of answer.take(now - sentAt >= KEEPALIVE_MS)) {
      sentAt = now;
      relay.pushMade(event);
    }
    if (stop) relay.stop(stop);
  }

  return {
    push(chunk) {
      read(() => answer.push(chunk));
      const due = relay.take();
      return due instanceof Promise ? due.then(join) : join(due);
    },
    async end(cause) {
      if (cause) relay.stop(cause);
      if (!relay.isStopped) read(() => answer.end());
      relay.end();
      return join(await relay.take());
    },
    get isStopped() {
      return relay.isStopped;
    },
  };
}

function asJson(answer: ChatAnswer, guarded: BodyFilter, limits: Limits): BodyFilter {
  let response: unknown;

  function read(step: () => void): void {
    try {
      step();
    } catch (error) {
      throw asLimitError(error, limits);
    }
    response ??= answer.take(false).find(isTerminal)?.response;
  }

  return {
    isStopped: false,
    push(chunk) {
      read(() => answer.push(chunk));
      return NOTHING;
    },
    async end(cause, options) {
      try {
        if (cause) throw cause;
        read(() => answer.end());
      } catch (error) {
        await guarded.end(asLimitError(error, limits));
        throw error;
      }
      // If the connection broke, the transport says so in its own way.
      if (options?.isClean) {
        response ??= decodeResponse({ error: "The backend's answer broke off." });
      }
      if (response) await guarded.push(encoder.encode(JSON.stringify(response)));
      return guarded.end();
    },
  };
}

/** Reads the bytes of a chat answer, be it JSON or an event stream, into Responses events. */
class ChatAnswer {
  readonly #decoder: ReturnType<typeof createStreamDecoder>;
  readonly #splitter: ReturnType<typeof createFrameSplitter>;
  readonly #limits: Limits;
  #form: "json" | "events" | undefined;
  #chunks: Uint8Array[] = [];
  #events: JsonObject[] = [];
  #jsonSize = 0;

  constructor(request: JsonObject, limits: Limits, onOtherChoice: () => void) {
    this.#decoder = createStreamDecoder({ request, onOtherChoice });
    this.#splitter = createFrameSplitter({ maxFrameBytes: limits.event });
    this.#limits = limits;
  }

  push(bytes: Uint8Array): void {
    let chunk = bytes;
    if (!this.#form) {
      const { start, isJson } = startOf(bytes);
      if (start < 0) return;
      this.#form = isJson ? "json" : "events";
      chunk = bytes.subarray(start);
    }
    if (this.#form === "events") return this.#readAll(this.#splitter.push(chunk));
    this.#chunks.push(chunk);
    this.#checkSize((this.#jsonSize += chunk.length));
  }

  end(): void {
    this.#readAll(this.#splitter.end());
    const whole = parseObject(decoder.decode(join(this.#chunks.splice(0))), this.#limits);
    if (whole) this.#add(this.#decoder.push(whole));
    this.#add(this.#decoder.end({ isDone: whole !== undefined }));
  }

  take(needsKeepalive: boolean): JsonObject[] {
    const events = this.#events.splice(0);
    return events.length === 0 && needsKeepalive ? this.#decoder.keepalive() : events;
  }

  #add(events: readonly JsonObject[]): void {
    for (const event of events) this.#events.push(event);
  }

  #readAll(frames: Iterable<Frame>): void {
    for (const frame of frames) {
      this.#read(frame);
      this.#checkSize(this.#decoder.heldSize);
    }
  }

  #checkSize(size: number): void {
    const { held } = this.#limits;
    if (size > held) throw new LimitError("held", `The chat answer is over ${held} bytes`);
  }

  #read({ event, data = "" }: Frame): void {
    if (data.trim() === "[DONE]") {
      return this.#add(this.#decoder.end({ isDone: true }));
    }
    const chunk = parseChunk(data, this.#limits);
    if (event === "error") {
      this.#add(this.#decoder.push({ error: chunk?.error ?? chunk ?? data }));
    } else if (chunk) this.#add(this.#decoder.push(chunk));
  }
}

/** A chunk is never printed again, so one too short to be too deep needs only the native parser. */
function parseChunk(data: string, limits: Limits): JsonObject | undefined {
  if (data.length > 2 * limits.depth) return parseObject(data, limits);
  try {
    return asObject(JSON.parse(data));
  } catch {
    return undefined;
  }
}

/** Puts an error in the API's form, without which the SDKs show no reason. `undefined` if it has that. */
export function asApiError(body: unknown): JsonObject | undefined {
  if (typeof body === "string" || asText(asObject(asObject(body)?.error)?.message)) {
    return undefined;
  }
  const error = readError(body);
  if (!error) return undefined;
  const { message, type = null, code = null, params } = error;
  // A validator's list says where each fault is only in `loc`.
  const places =
    Array.isArray(asObject(body)?.detail) || typeof asObject(body)?.message === "object"
      ? ` (${params.join(", ")})`
      : "";
  return { error: { message: message + places, type, param: params[0] ?? null, code } };
}
