// Reads a reply's bytes as JSON or as frames, and hands them to the sink that guards them.
import { parseJson } from "@callward/core";
import { createFrameSplitter, type Frame, FrameTooLargeError } from "@callward/sse";
import { encoder, join } from "../json.js";
import { LimitError } from "../limits.js";
import { RequestError } from "../request-error.js";
import { type Decoding, decodingSink } from "./decoding-sink.js";
import { nativeSink } from "./native-sink.js";
import { eventSink, type Guarding, jsonSink, type Sink } from "./sinks.js";

/**
 * Guards the decoded body of a successful reply, be it JSON or an event stream. Each call gives the
 * bytes that are now due to the client, which may be none. Wait for a promise before the next call.
 */
export interface BodyFilter {
  /** @throws {@link LimitError} if a JSON body is past a limit. Only white space has been given out. */
  push(chunk: Uint8Array): Uint8Array | Promise<Uint8Array>;
  /**
   * Call once when the body ends, whether it is complete, broken off, or the client has left.
   *
   * @param cause A limit of your own that ended it. A stream then closes with `response.failed`.
   * @param options.isClean The body ended in good order, so a rule may add its terminal event.
   * @param options.hasEndMark False if only the connection's close ended it, as a crash would too.
   * @throws {@link LimitError} if the body is not a stream and a limit ended it.
   */
  end(
    cause?: RequestError,
    options?: { readonly isClean?: boolean; readonly hasEndMark?: boolean },
  ): Promise<Uint8Array>;
  /** A limit has ended the stream with `response.failed`: stop reading, and call `end`. */
  readonly isStopped: boolean;
}

/** As bytes, as text of up to two bytes a character, and parsed. */
const COPIES = 5;
const NOTHING = new Uint8Array(0);
const OPEN_BRACE = 0x7b;
/** White space, and the bytes of a BOM. */
const BLANK = new Set([0x09, 0x0a, 0x0d, 0x20, 0xef, 0xbb, 0xbf]);

/** @param decoding Set if the answer is in another dialect than the client's. */
export function createBodyFilter(guarding: Guarding, decoding?: Decoding): BodyFilter {
  const { limits } = guarding;
  const splitter = createFrameSplitter({ maxFrameBytes: limits.event });
  let sink = decoding && decodingSink(guarding, decoding);
  /** Backends mislabel both kinds of body, or leave the label out, so the first byte decides. */
  let form: "json" | "events" | undefined;
  const chunks: Uint8Array[] = [];
  /** The bytes that are not yet parsed. */
  let size = 0;

  function sinkFor(blanks: Uint8Array): Sink {
    const { native } = guarding;
    if (native) return nativeSink(guarding, native, form !== "json", blanks);
    return (form === "json" ? jsonSink : eventSink)(guarding, blanks);
  }

  function read(into: Sink, step: () => void): void {
    try {
      step();
    } catch (error) {
      if (error instanceof RequestError) into.stop(error);
      else if (!(error instanceof FrameTooLargeError)) throw error;
      else into.stop(new LimitError("event", `An event is over ${limits.event} bytes`));
    }
  }

  return {
    push(chunk) {
      const start = form ? 0 : chunk.findIndex((byte) => !BLANK.has(byte));
      // A gateway sends white space to keep the connection open, so the client needs it now.
      if (start < 0) return decoding ? NOTHING : chunk;
      form ??= chunk[start] === OPEN_BRACE ? "json" : "events";
      const into = (sink ??= sinkFor(chunk.subarray(0, start)));
      const bytes = chunk.subarray(start);
      read(into, () => {
        const frames = form === "events" ? splitter.push(bytes) : [];
        size += bytes.length;
        if (form === "json" && size > limits.held) {
          throw new LimitError("held", `The response is over ${limits.held} bytes`);
        }
        if (form === "json") chunks.push(bytes);
        guarding.pipeline.unread.set(
          COPIES * size + (decoding ? COPIES * decoding.decoder.heldSize : 0),
        );
        for (const frame of frames) {
          size -= frame.raw.length;
          into.frame(frame);
        }
      });
      const due = into.take();
      return due instanceof Promise ? due.then(join) : join(due);
    },

    async end(cause, { isClean = false, hasEndMark = true } = {}) {
      const into = (sink ??= sinkFor(NOTHING));
      let rest: Frame[] = [];
      if (cause) into.stop(cause);
      else if (form === "json") read(into, () => into.document(join(chunks.splice(0))));
      else read(into, () => (rest = splitter.end()).forEach((frame) => into.frame(frame)));
      // A last frame that never got its end shows a cut, however the connection closed.
      return join(
        await into.end({ isClean, isWhole: isClean && hasEndMark && rest.every(isWhole) }),
      );
    },

    get isStopped() {
      return sink?.isStopped ?? false;
    },
  };
}

const isWhole = ({ raw, data }: Frame): boolean =>
  data === "[DONE]" || raw.every((byte) => BLANK.has(byte)) || parseJson(data ?? "") !== undefined;

/** Puts this text in the place of a body. */
export const replacingFilter = (text: string): BodyFilter => ({
  isStopped: false,
  push: () => NOTHING,
  end: () => Promise.resolve(encoder.encode(text)),
});
