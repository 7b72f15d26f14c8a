// Decodes an answer in another dialect into Responses events, which are then guarded like any others.
import type { Decoder } from "@callward/core";
import { isTerminal, type JsonObject } from "@callward/core/internal";
import type { Frame } from "@callward/sse";
import { decoder as textDecoder, encoder, parseObject } from "../json.js";
import { LimitError } from "../limits.js";
import { COMMENT, eventSink, type Guarding, jsonSink, KEEPALIVE_MS, type Sink } from "./sinks.js";

const COLON = 0x3a;

export interface Decoding {
  readonly decoder: Decoder;
  /** Whether the client asked for a stream. */
  readonly isStream: boolean;
}

export function decodingSink(guarding: Guarding, { decoder, isStream }: Decoding): Sink {
  const { limits } = guarding;
  const events = isStream ? eventSink(guarding) : undefined;
  const client = events ?? jsonSink(guarding);
  let sentAt = Date.now();
  let response: unknown;

  function give(decoded: readonly JsonObject[]): void {
    for (const event of decoded) {
      if (events) events.relay.pushMade(event);
      else if (isTerminal(event)) response ??= event.response;
    }
    if (decoded.length > 0) sentAt = Date.now();
    if (decoder.heldSize > limits.held) {
      throw new LimitError("held", `The backend's answer is over ${limits.held} bytes`);
    }
  }

  return {
    frame({ event, data, raw }: Frame) {
      // A comment keeps the connection open while the request waits its turn.
      if (data === undefined) {
        return event === undefined && raw[0] === COLON ? events?.relay.pass(COMMENT) : undefined;
      }
      if (data.trim() === "[DONE]") return give(decoder.end({ isDone: true }));
      const chunk = parseObject(data, limits);
      if (event === "error") give(decoder.push({ error: chunk?.error ?? chunk ?? data }));
      else if (chunk) give(decoder.push(chunk));
    },
    document(bytes) {
      const whole = parseObject(textDecoder.decode(bytes), limits);
      if (whole) give([...decoder.push(whole), ...decoder.end({ isDone: true })]);
    },
    stop: (error) => client.stop(error),
    take() {
      if (Date.now() - sentAt >= KEEPALIVE_MS) give(decoder.keepalive());
      return client.take();
    },
    end({ isClean }) {
      if (decoder.heldSize <= limits.held) give(decoder.end());
      // If the connection broke, the transport says so in its own way.
      if (isClean) response ??= BROKEN_OFF;
      if (!events && response) client.document(encoder.encode(JSON.stringify(response)));
      return client.end({ isClean, isWhole: false });
    },
    get isStopped() {
      return client.isStopped;
    },
  };
}

const BROKEN_OFF = {
  object: "response",
  status: "failed",
  output: [],
  error: { code: "server_error", message: "The backend's answer broke off." },
};
