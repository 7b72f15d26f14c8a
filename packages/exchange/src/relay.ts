import { printJson } from "@callward/core";
import { type Fields, parseObject } from "./json.js";
import { LimitError, type Limits } from "./limits.js";
import type { Watched } from "./turn.js";

/** How a transport carries events. */
export interface Framing<Frame> {
  bytesOf(frame: Frame): Uint8Array;
  /** @param like The frame that the event was edited from, if it still has that frame's type. */
  encode(text: string, type: string, like: Frame | undefined): Uint8Array;
}

const SOURCE = Symbol("source");

interface Source<Frame> {
  readonly frame: Frame;
  readonly event: Fields;
}

const TERMINAL = new Set<unknown>(["response.completed", "response.incomplete", "response.failed"]);

export const isTerminal = (event: Fields): boolean => TERMINAL.has(event.type);

/** Passes frames through a reply. One that no rule touched keeps its bytes. */
export class Relay<Frame> {
  /** A limit ended the reply; nothing more gets through. */
  isStopped = false;
  readonly #watched: Watched;
  readonly #framing: Framing<Frame>;
  readonly #limits: Limits;
  #due: Uint8Array[] = [];
  /** What must be done before the due frames may go. */
  #duty: (() => Promise<void>) | undefined;
  #settled: object | undefined;

  constructor(watched: Watched, framing: Framing<Frame>, limits: Limits) {
    this.#watched = watched;
    this.#framing = framing;
    this.#limits = limits;
  }

  /** Whether an event with this text needs no parsing. */
  ignores(text: string): boolean {
    return !this.isStopped && this.#watched.reply.ignores(text);
  }

  /** Takes a frame by its text, which is parsed only if a rule could touch it. */
  read(frame: Frame, text = ""): void {
    if (this.ignores(text)) this.#due.push(this.#framing.bytesOf(frame));
    else this.push(frame, parseObject(text, this.#limits));
  }

  /** Takes a frame with its parsed event, if it has one. */
  push(frame: Frame, parsed: Fields | undefined): void {
    if (this.isStopped) return;
    const { reply } = this.#watched;
    const event = parsed ?? {};
    event[SOURCE] = { frame, event } satisfies Source<Frame>;
    this.#emit(reply.push(event, this.#framing.bytesOf(frame).length));
    const { held } = this.#limits;
    if (reply.heldSize > held) {
      throw new LimitError("held", `More than ${held} bytes are waiting for a call to finish`);
    }
  }

  /** Ends the reply with `response.failed`. What was held stays undelivered. */
  stop(error: LimitError): void {
    if (!this.isStopped) this.#emit([this.#watched.reply.fail(error.message) as Fields]);
    this.isStopped = true;
  }

  /** No more frames will come. */
  end(): void {
    if (!this.isStopped) this.#emit(this.#watched.reply.end<Fields>());
    this.#duty = this.#settle;
  }

  /** What is due to the client. The end of a response waits until its carry is saved. */
  take(): Uint8Array[] | Promise<Uint8Array[]> {
    const due = this.#due;
    this.#due = [];
    const duty = this.#duty;
    this.#duty = undefined;
    return duty ? duty().then(() => due) : due;
  }

  /** A stream's end follows its terminal event, and one response is settled only once. */
  readonly #settle = async (): Promise<void> => {
    const { response } = this.#watched.reply;
    if (response && response === this.#settled) return;
    this.#settled = response;
    await this.#watched.settle();
  };

  #emit(events: readonly Fields[]): void {
    for (const event of events) {
      const source = event[SOURCE] as Source<Frame> | undefined;
      if (isTerminal(event)) this.#duty = this.#settle;
      else if (event.item ?? event.response) this.#duty ??= this.#watched.saveProgress;
      if (source?.event === event) {
        this.#due.push(this.#framing.bytesOf(source.frame));
      } else {
        const like = source?.event.type === event.type ? source?.frame : undefined;
        this.#due.push(this.#framing.encode(printJson(event), String(event.type), like));
      }
    }
  }
}
