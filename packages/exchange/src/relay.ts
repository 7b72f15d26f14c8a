import { PackedEvents, printJson, type Reply } from "@callward/core";
import { isApiEvent, isError, isTerminal, type JsonObject } from "@callward/core/internal";
import { parseObject } from "./json.js";
import { heldLimitError, type Limits } from "./limits.js";
import { endOfError, endOfEvent, type TurnEnd } from "./outcome.js";
import type { Pipeline } from "./pipeline.js";
import { RequestError } from "./request-error.js";

/** How a transport carries events. */
export interface Framing<Frame> {
  /** False if a terminal event may still follow an `error` event. */
  readonly endsAtError: boolean;
  /** Takes the place of a dropped frame, which may have been there to keep the connection open. */
  readonly filler?: Uint8Array;
  /** Whether several frames may go to the client as one piece. */
  readonly isStream: boolean;
  bytesOf(frame: Frame): Uint8Array;
  /** Reads the bytes of one frame. */
  open(bytes: Uint8Array): { readonly frame: Frame; readonly text: string };
  /** @param like The frame that the event was edited from, if it still has that frame's type. */
  encode(text: string, type: string, like: Frame | undefined): Uint8Array;
}

/** An event is in memory as bytes, and as text or parsed. */
const COPIES = 2;
/** What a parsed event takes besides. */
const EVENT_BYTES = 800;

/** Marks a parsed event with its frame. An edited event is a shallow copy, and keeps the mark. */
const SOURCE = Symbol("source");

type Event<Frame> = JsonObject & { [SOURCE]?: { frame: Frame; event: JsonObject } };

/** Passes a stream's frames through a reply. One that no rule touched keeps its bytes. */
export class Relay<Frame> {
  readonly reply: Reply;
  /** A limit ended the reply; nothing more gets through. */
  isStopped = false;
  readonly #pipeline: Pipeline;
  readonly #framing: Framing<Frame>;
  readonly #limits: Limits;
  #due: Uint8Array[] = [];
  /** Set if the due frames end the response. */
  #ending: TurnEnd | undefined;
  /** What an `error` event said. The terminal event that may follow it has the usage. */
  #failure: TurnEnd | undefined;
  #hasProgress = false;
  /** How many frames have come since nothing was held. */
  #heldFrames = 0;
  /** The size of the events whose items the reply keeps until it ends. */
  #itemBytes = 0;

  constructor(reply: Reply, pipeline: Pipeline, framing: Framing<Frame>, limits: Limits) {
    this.reply = reply;
    this.#pipeline = pipeline;
    this.#framing = framing;
    this.#limits = limits;
    reply.packWith({
      pack: (event) => this.#bytesOf(event as JsonObject),
      unpack(bytes) {
        const { frame, text } = framing.open(bytes);
        const event: Event<Frame> = parseObject(text, limits) ?? {};
        event[SOURCE] = { frame, event };
        return event;
      },
    });
  }

  /** Takes bytes that are no event. */
  pass(bytes: Uint8Array): void {
    this.#due.push(bytes);
  }

  /** Whether an event with this text needs no parsing. */
  ignores(text: string): boolean {
    return !this.isStopped && this.reply.ignores(text);
  }

  /**
   * Takes a frame by its text, which is parsed only if a rule could touch it.
   *
   * @param name The frame's own word on the type of its event.
   * @throws `LimitError` if it is nested too deep.
   */
  read(frame: Frame, text = "", name?: string): void {
    // The SDKs stop reading here, so whatever is still due must come first.
    if (text === "[DONE]") this.#emit(this.reply.end<JsonObject>({ isDone: true }));
    if (this.isStopped) return;
    if (this.ignores(text) || (text === "" && this.reply.heldSize === 0)) {
      this.pass(this.#framing.bytesOf(frame));
      return;
    }
    const isErrorText = name === "error" && text !== "" && text !== "[DONE]";
    const parsed = parseObject(text, this.#limits);
    this.push(frame, parsed ?? (isErrorText ? { error: text } : undefined), name);
  }

  /** Takes a frame with its parsed event, if it has one. */
  push(frame: Frame, parsed: JsonObject | undefined, name?: string): void {
    if (this.isStopped) return;
    // A list is no event, so it only keeps the frame's place.
    const event = (parsed ?? []) as Event<Frame>;
    event[SOURCE] = { frame, event };
    if (event.type === "response.created") this.#pipeline.recorder.beginResponse();
    const { filler } = this.#framing;
    const size = this.#framing.bytesOf(frame).length;
    const due = this.reply.push(event, size, name);
    if (event.item) this.#itemBytes += size;
    this.#emit(due);
    if (filler && due.length === 0 && parsed && !isApiEvent(parsed)) this.pass(filler);
    const { heldSize } = this.reply;
    this.#heldFrames = heldSize > 0 ? this.#heldFrames + 1 : 0;
    const error = heldLimitError(heldSize, this.#heldFrames, this.#limits);
    if (error) this.stop(error);
    else this.#claim();
  }

  /** Claims the memory of what the reply holds. If there is none, the reply ends. */
  #claim(): void {
    const { heldSize, heldCount } = this.reply;
    try {
      this.#pipeline.held.set(COPIES * (heldSize + this.#itemBytes) + EVENT_BYTES * heldCount);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.stop(error);
    }
  }

  /** Takes an event that a decoder made, and that so has no frame. The decoder bounds what is held. */
  pushMade(event: JsonObject): void {
    if (!this.isStopped) this.#emit(this.reply.push(event));
  }

  /** Ends the reply with `response.failed`. What was held stays undelivered. */
  stop(error: RequestError): void {
    if (this.isStopped) return;
    this.isStopped = true;
    this.#ending ??= endOfError(error);
    this.#emit([
      this.reply.fail(
        error.message,
        error.status >= 500 ? "server_error" : undefined,
      ) as JsonObject,
    ]);
  }

  /** No more frames will come. @param isClean Whether the body ended in good order. */
  end(isClean = false): void {
    this.#emit(this.reply.end<JsonObject>({ isClean }));
    this.#ending ??= this.#failure ?? { outcome: "cut" };
  }

  /** What is due to the client. It waits for state to be saved, which the client may need next. */
  take(): Uint8Array[] | Promise<Uint8Array[]> {
    const due = this.#due;
    const saved = this.#ending
      ? this.#pipeline.finish(this.#ending)
      : this.#hasProgress && this.#saveProgress();
    this.#due = [];
    this.#ending = undefined;
    this.#hasProgress = false;
    return saved ? saved.then(() => due) : due;
  }

  #saveProgress(): Promise<unknown> | undefined {
    const calls = this.#pipeline.saveDelivered();
    return this.#pipeline.isResumable ? Promise.all([calls, this.#pipeline.saveProgress()]) : calls;
  }

  #emit(events: readonly Event<Frame>[]): void {
    for (const event of events) {
      if (event instanceof PackedEvents) {
        for (const bytes of event.bytes(this.#framing.isStream)) this.#due.push(bytes);
        continue;
      }
      if (isError(event) && !this.#framing.endsAtError) {
        this.#failure ??= endOfEvent(event);
      } else if (isTerminal(event) || isError(event)) {
        this.#ending ??= { ...endOfEvent(event), ...this.#failure };
      } else if (event.item ?? event.response) {
        this.#hasProgress = true;
      }
      this.#due.push(this.#bytesOf(event));
    }
  }

  #bytesOf(event: Event<Frame>): Uint8Array {
    const source = event[SOURCE];
    if (source?.event === event) return this.#framing.bytesOf(source.frame);
    const like = source?.event.type === event.type ? source?.frame : undefined;
    return this.#framing.encode(printJson(event), String(event.type), like);
  }
}
