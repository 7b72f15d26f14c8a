// Guards an answer in the client's own API. A frame leaves once all that was read from it is decided.
import { printJson } from "../json/lossless.js";
import { asObject, asText, type JsonObject } from "../json/values.js";
import { readError } from "../protocol/errors.js";
import { OVERFLOW_CODE } from "../protocol/overflow.js";
import { DeltaTemplate } from "../reply/delta-template.js";
import { Fifo } from "../reply/fifo.js";
import type { Reply } from "../reply/reply.js";
import type { OwnError } from "../problem.js";
import type { NativeApi, Reading, StreamReader } from "./api.js";
import { Feed, type FeedOptions } from "./feed.js";

/** One frame of a stream. */
interface NativeFrame {
  readonly raw: Uint8Array;
  readonly event: string | undefined;
  readonly data: string | undefined;
}

/** A frame as it came, or the data of one that is to be written. */
export type NativeOutput =
  | NativeFrame
  | { readonly raw?: undefined; readonly event: string | undefined; readonly data: string };

/** Parses a frame's data, within the caller's limits. */
type ParseEvent = (data: string) => JsonObject | undefined;

/** Guards a Chat Completions or Messages answer. Give it either each frame, or the whole body. */
export interface NativeReply {
  /** Takes the next frame, and gives what is now due to the client. */
  push(frame: NativeFrame, parse: ParseEvent): NativeOutput[];
  /** Call when the stream ends. @param isClean Whether it ended in good order. */
  end(isClean: boolean, parse: ParseEvent): NativeOutput[];
  /** Ends the stream with an error. What was held stays undelivered. */
  fail(error: OwnError): NativeOutput[];
  /** Gives `body` itself for no change. See `failure` before you send it. */
  respond(body: JsonObject): JsonObject;
  /** Guards the body of an error, as {@link Reply.refuse} does. */
  refuse(body: unknown, status: number | undefined): unknown;
  /** Set if a rule failed the answer. */
  readonly failure: OwnError | undefined;
  /** Whether the answer has ended, though the stream may have more frames. */
  readonly isOver: boolean;
  /** The bytes and the number of the frames that wait. */
  readonly heldSize: number;
  readonly heldCount: number;
  /** How many characters of the answer are kept until it ends. */
  readonly keptSize: number;
}

interface Held {
  readonly frame: NativeFrame | undefined;
  readonly reading: Reading | undefined;
}

export interface NativeReplySetup extends FeedOptions {
  readonly api: NativeApi;
  readonly reply: Reply;
  /** The members of the client's request that shape the answer. */
  readonly request: JsonObject;
  /** True if no rule may change anything, so that nothing waits. */
  readonly isReadOnly: boolean;
}

const NAMED_DONE = ["An event holds `[DONE]`, on which SDKs throw", "it was left out"] as const;

export class GuardedNativeReply implements NativeReply {
  heldSize = 0;
  readonly #setup: NativeReplySetup;
  readonly #held = new Fifo<Held>();
  #feed: Feed | undefined;
  #reader: StreamReader | undefined;
  /** The last frame's data, if the next may be the same but for a piece of text. */
  #template: DeltaTemplate | undefined;
  #hasEnded = false;
  #hasFailed = false;

  constructor(setup: NativeReplySetup) {
    this.#setup = setup;
  }

  get heldCount(): number {
    return this.#held.length;
  }

  get keptSize(): number {
    return this.#feed?.size ?? 0;
  }

  get isOver(): boolean {
    return this.#feed?.verdict !== undefined;
  }

  get failure(): OwnError | undefined {
    return this.#feed?.verdict?.failure;
  }

  push(frame: NativeFrame, parse: ParseEvent): NativeOutput[] {
    if (this.#hasFailed) return [];
    if (frame.data === "[DONE]") {
      this.#end(true, true);
      const { api, mends } = this.#setup;
      const isStray = api.namesEvents && frame.event !== undefined && mends(...NAMED_DONE);
      if (isStray) return this.#release(parse);
    }
    const reading = this.#hasEnded ? undefined : this.#read(frame, parse);
    if (this.#setup.isReadOnly || (!reading && !this.#held.first)) return [frame];
    this.#held.push({ frame, reading });
    this.heldSize += frame.raw.length;
    return this.#release(parse);
  }

  end(isClean: boolean, parse: ParseEvent): NativeOutput[] {
    if (this.#hasFailed) return [];
    this.#end(false, isClean);
    return this.#release(parse);
  }

  fail(error: OwnError): NativeOutput[] {
    if (this.#hasFailed) return [];
    this.#hasFailed = true;
    return [this.#output(this.#setup.api.errorBody(error))];
  }

  respond(body: JsonObject): JsonObject {
    const { api, reply, request } = this.#setup;
    this.#feed = new Feed(reply, this.#setup);
    return api.readBody(body, this.#feed, request);
  }

  refuse(body: unknown, status: number | undefined): unknown {
    const { api, reply } = this.#setup;
    const words = api.overflowWords;
    const message = readError(body)?.message ?? "";
    if (words && message.includes(words)) return body;
    const recoded = reply.refuse(body, status);
    const isReworded = words && recoded !== body;
    return isReworded ? api.errorBody({ status: 400, code: OVERFLOW_CODE, message }) : recoded;
  }

  #read({ data, event: name }: NativeFrame, parse: ParseEvent): Reading | undefined {
    if (!data) return undefined;
    const reader = this.#open();
    const piece = reader.run && this.#template?.fill(data);
    if (piece) return reader.run?.read(piece.text);
    const event = parse(data) ?? (name === "error" ? { type: name, error: data } : undefined);
    if (!event) return undefined;
    const reading = reader.read(event);
    this.#template = reader.run && new DeltaTemplate(data, reader.run.member);
    const { api, mends } = this.#setup;
    if (!api.namesEvents || name !== undefined || !asText(event.type)) return reading;
    if (!mends("An event has no name, so clients skip it", "it was named")) return reading;
    this.#template = undefined;
    return {
      isDue: () => reading?.isDue() ?? true,
      write: (read) => reading?.write(read) ?? [read()],
    };
  }

  #open(): StreamReader {
    const { api, reply, request } = this.#setup;
    this.#feed ??= new Feed(reply, this.#setup);
    return (this.#reader ??= api.readStream(this.#feed, request));
  }

  #end(isDone: boolean, isClean: boolean): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    const reading = this.#open().end({ isDone, isClean });
    if (reading && !this.#setup.isReadOnly) this.#held.push({ frame: undefined, reading });
  }

  #release(parse: ParseEvent): NativeOutput[] {
    const due: NativeOutput[] = [];
    for (let next = this.#held.first; next && !this.#hasFailed; next = this.#held.first) {
      const { frame, reading } = next;
      if (reading && !reading.isDue()) break;
      this.#held.shift();
      this.heldSize -= frame?.raw.length ?? 0;
      // A long call has thousands of frames, so each is kept as text, and parsed again if it changes.
      const events = reading?.write(() => parse(frame?.data ?? "") ?? {});
      if (!events && frame) due.push(frame);
      for (const event of events ?? []) due.push(this.#output(event));
      this.#hasFailed = this.failure !== undefined && asObject(events?.at(-1)?.error) !== undefined;
    }
    return due;
  }

  #output(event: JsonObject): NativeOutput {
    const name = this.#setup.api.namesEvents ? asText(event.type) : undefined;
    return { event: name, data: printJson(event) };
  }
}
