import { parseJson, printJson, type Reply } from "@callward/core";
import {
  createFrameSplitter,
  encodeFrame,
  type Frame,
  FrameTooLargeError,
  replaceData,
} from "@callward/sse";
import { type Ending, endingOfError, endingOfResponse } from "../ending.js";
import { decoder, encoder, parseObject } from "../json.js";
import { LimitError, type Limits } from "../limits.js";
import type { Turn } from "../pipeline.js";
import { type Framing, Relay } from "../relay.js";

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
    cause?: LimitError,
    options?: { readonly isClean?: boolean; readonly hasEndMark?: boolean },
  ): Promise<Uint8Array>;
  /** A limit has ended the stream with `response.failed`: stop reading, and call `end`. */
  readonly isStopped: boolean;
}

export const NOTHING: Uint8Array = new Uint8Array(0);
const OPEN_BRACE = 0x7b;
/** White space, and the bytes of a BOM. */
const BLANK = new Set([0x09, 0x0a, 0x0d, 0x20, 0xef, 0xbb, 0xbf]);

/** Backends mislabel both kinds of body, or leave the label out, so the first byte decides. */
export function startOf(chunk: Uint8Array): { start: number; isJson: boolean } {
  const start = chunk.findIndex((byte) => !BLANK.has(byte));
  return { start, isJson: chunk[start] === OPEN_BRACE };
}

/** Gives the error for what a frame splitter or a parser threw at a limit. */
export function asLimitError(error: unknown, limits: Limits): LimitError {
  if (error instanceof LimitError) return error;
  if (!(error instanceof FrameTooLargeError)) throw error;
  return new LimitError("event", `An event is over ${limits.event} bytes`);
}

export function createBodyFilter(reply: Reply, turn: Turn, limits: Limits): BodyFilter {
  let filter: BodyFilter | undefined;
  return {
    push(chunk) {
      if (filter) return filter.push(chunk);
      const { start, isJson } = startOf(chunk);
      // A gateway sends white space to keep the connection open, so the client needs it now.
      if (start < 0) return chunk;
      const create = isJson ? jsonFilter : eventFilter;
      filter = create(reply, turn, limits, chunk.subarray(0, start));
      return filter.push(chunk.subarray(start));
    },
    end: (...ending) => (filter ??= eventFilter(reply, turn, limits, NOTHING)).end(...ending),
    get isStopped() {
      return filter?.isStopped ?? false;
    },
  };
}

/** @param blanks The white space before the body, which has yet to be given out. */
function jsonFilter(reply: Reply, turn: Turn, limits: Limits, blanks: Uint8Array): BodyFilter {
  const chunks = [blanks];
  let size = 0;
  return {
    isStopped: false,
    push(chunk) {
      size += chunk.length;
      if (size > limits.held) {
        throw new LimitError("held", `The response is over ${limits.held} bytes`);
      }
      chunks.push(chunk);
      return NOTHING;
    },
    async end(cause) {
      let ending: Ending = { outcome: "cut" };
      try {
        if (cause) throw cause;
        const bytes = join(chunks.splice(0));
        const response = parseObject(decoder.decode(bytes), limits);
        const guarded = reply.respond(response);
        if (guarded) ending = endingOfResponse(guarded);
        return guarded === response ? bytes : encoder.encode(printJson(guarded));
      } catch (error) {
        ending = endingOfError(error);
        throw error;
      } finally {
        await turn.finish(ending);
      }
    },
  };
}

const EVENT_STREAM: Framing<Frame> = {
  endsAtError: false,
  bytesOf: (frame) => frame.raw,
  encode: (data, event, like) => (like ? replaceData(like, data) : encodeFrame({ event, data })),
};

function eventFilter(reply: Reply, turn: Turn, limits: Limits, blanks: Uint8Array): BodyFilter {
  const splitter = createFrameSplitter({ maxFrameBytes: limits.event });
  const relay = new Relay(reply, turn, EVENT_STREAM, limits);
  if (blanks.length > 0) relay.pass(blanks);

  function read(frames: () => Iterable<Frame>): void {
    try {
      for (const frame of frames()) {
        relay.read(frame, frame.data);
      }
    } catch (error) {
      relay.stop(asLimitError(error, limits));
    }
  }

  return {
    push(chunk) {
      read(() => splitter.push(chunk));
      const due = relay.take();
      return due instanceof Promise ? due.then(join) : join(due);
    },
    async end(cause, options) {
      let rest: Frame[] = [];
      if (cause) relay.stop(cause);
      else read(() => (rest = splitter.end()));
      // A last frame that never got its end shows a cut, however the connection closed.
      relay.end(options?.isClean && options.hasEndMark !== false && rest.every(isWhole));
      return join(await relay.take());
    },
    get isStopped() {
      return relay.isStopped;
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

/** One write for all the frames of a chunk. */
export function join(parts: readonly Uint8Array[]): Uint8Array {
  if (parts.length <= 1) return parts[0] ?? NOTHING;
  const joined = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}
