// Passes a Chat Completions or Messages answer to a client that speaks the same API.
import { printJson } from "@callward/core";
import { asObject, type NativeOutput, type NativeReply } from "@callward/core/internal";
import { encodeFrame } from "@callward/sse";
import { decoder, encoder, parseObject } from "../json.js";
import { heldLimitError } from "../limits.js";
import { endOfError, endOfResponse, type TurnEnd } from "../outcome.js";
import { RequestError } from "../request-error.js";
import { COMMENT, type Guarding, KEEPALIVE_MS, type Sink } from "./sinks.js";

/** A frame is in memory as bytes and as text, and the answer's text at up to two bytes a character. */
const COPIES = 2;
const FRAME_BYTES = 300;

/** @param blanks The white space before the body. */
export function nativeSink(
  { reply, pipeline, limits }: Guarding,
  native: NativeReply,
  isStream: boolean,
  blanks: Uint8Array,
): Sink {
  const parse = (data: string): ReturnType<typeof parseObject> => parseObject(data, limits);
  let due = blanks.length > 0 ? [blanks] : [];
  let stopped: RequestError | undefined;
  let isFinished = false;
  let sentAt = Date.now();

  function give(outputs: readonly NativeOutput[]): void {
    for (const output of outputs) due.push(output.raw ?? encodeFrame(output));
  }

  function stop(error: RequestError): void {
    if (stopped) return;
    stopped = error;
    if (isStream) give(native.fail(error));
  }

  function ending(): TurnEnd {
    const response = asObject(reply.response);
    if (stopped) return endOfError(stopped);
    return response && response.status !== "in_progress"
      ? endOfResponse(response)
      : { outcome: "cut" };
  }

  /** State is saved before the client gets what it may act on. */
  function take(hasEnded: boolean): Uint8Array[] | Promise<Uint8Array[]> {
    const taken = due;
    due = [];
    const finishes = !isFinished && (hasEnded || native.isOver || stopped !== undefined);
    isFinished ||= finishes;
    const saved = finishes ? pipeline.finish(ending()) : !isFinished && pipeline.saveDelivered();
    return saved ? saved.then(() => taken) : taken;
  }

  return {
    frame(frame) {
      if (stopped) return;
      give(native.push(frame, parse));
      const { heldSize, heldCount, keptSize } = native;
      const error = heldLimitError(heldSize, heldCount, limits);
      if (error) throw error;
      if (isFinished) return;
      pipeline.held.set(COPIES * (heldSize + keptSize) + FRAME_BYTES * heldCount);
    },
    document(bytes) {
      const body = parse(decoder.decode(bytes));
      const guarded = body && native.respond(body);
      due.push(guarded === body ? bytes : encoder.encode(printJson(guarded)));
    },
    stop,
    take() {
      if (!isStream && stopped) throw stopped;
      if (!isStream) return [];
      const now = Date.now();
      if (due.length === 0 && native.heldCount > 0 && now - sentAt >= KEEPALIVE_MS) {
        due.push(COMMENT);
      }
      if (due.length > 0) sentAt = now;
      return take(false);
    },
    async end({ isWhole }) {
      if (isStream) give(native.end(isWhole, parse));
      const taken = await take(true);
      const { failure } = native;
      const error =
        stopped ?? (failure && new RequestError(failure, failure.status === 400 ? 400 : 503));
      // A body has no place for an error but its status.
      if (error && !isStream) throw error;
      return taken;
    },
    get isStopped() {
      return isStream && stopped !== undefined;
    },
  };
}
