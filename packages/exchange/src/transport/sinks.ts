// The two forms in which a client gets a reply: an event stream, and one JSON document.
import { printJson, type Reply } from "@callward/core";
import type { NativeReply } from "@callward/core/internal";
import { createFrameSplitter, encodeFrame, type Frame, replaceData } from "@callward/sse";
import { decoder, encoder, parseObject } from "../json.js";
import type { Limits } from "../limits.js";
import { endOfError, endOfResponse, type TurnEnd } from "../outcome.js";
import type { Pipeline } from "../pipeline.js";
import { type Framing, Relay } from "../relay.js";
import { RequestError } from "../request-error.js";

export interface Guarding {
  readonly reply: Reply;
  /** Set if the client speaks Chat Completions or Messages. */
  readonly native?: NativeReply | undefined;
  readonly pipeline: Pipeline;
  readonly limits: Limits;
}

/** Takes a backend's answer, as frames or as one document, and gives what is due to the client. */
export interface Sink {
  frame(frame: Frame): void;
  document(bytes: Uint8Array): void;
  /** A limit has ended the answer. If the client gets JSON, `take` and `end` then throw the error. */
  stop(error: RequestError): void;
  take(): Uint8Array[] | Promise<Uint8Array[]>;
  /** @param how `isClean` if the connection did not break, and `isWhole` if the body's end was marked too. */
  end(how: { readonly isClean: boolean; readonly isWhole: boolean }): Promise<Uint8Array[]>;
  /** A limit has ended the stream with `response.failed`. */
  readonly isStopped: boolean;
}

/** A client's idle timer runs while a long call is held. */
export const KEEPALIVE_MS = 15_000;
export const COMMENT: Uint8Array = encoder.encode(":\n\n");

const EVENT_STREAM: Framing<Frame> = {
  endsAtError: false,
  filler: COMMENT,
  isStream: true,
  bytesOf: (frame) => frame.raw,
  open(raw) {
    const splitter = createFrameSplitter({ maxFrameBytes: raw.length });
    const [frame = { raw, event: undefined, data: undefined, id: undefined }] = [
      ...splitter.push(raw),
      ...splitter.end(),
    ];
    return { frame, text: frame.data ?? "" };
  },
  encode: (data, event, like) => (like ? replaceData(like, data) : encodeFrame({ event, data })),
};

/** @param blanks The white space before the body. */
export function eventSink(
  { reply, pipeline, limits }: Guarding,
  blanks?: Uint8Array,
): Sink & { relay: Relay<Frame> } {
  const relay = new Relay(reply, pipeline, EVENT_STREAM, limits);
  if (blanks?.length) relay.pass(blanks);
  return {
    relay,
    frame: (frame) => relay.read(frame, frame.data, frame.event),
    document: (bytes) => relay.pass(bytes),
    stop: (error) => relay.stop(error),
    take: () => relay.take(),
    async end({ isWhole }) {
      relay.end(isWhole);
      return relay.take();
    },
    get isStopped() {
      return relay.isStopped;
    },
  };
}

export function jsonSink({ reply, pipeline, limits }: Guarding, blanks?: Uint8Array): Sink {
  const due = blanks ? [blanks] : [];
  let end: TurnEnd = { outcome: "cut" };
  let failure: RequestError | undefined;
  return {
    isStopped: false,
    frame: (frame) => void due.push(frame.raw),
    document(bytes) {
      const response = parseObject(decoder.decode(bytes), limits);
      const guarded = reply.respond(response);
      if (guarded) end = endOfResponse(guarded);
      due.push(guarded === response ? bytes : encoder.encode(printJson(guarded)));
    },
    stop: (error) => void (failure ??= error),
    take() {
      if (failure) throw failure;
      return [];
    },
    async end() {
      await pipeline.finish(failure ? endOfError(failure) : end);
      if (failure) throw failure;
      return due;
    },
  };
}
