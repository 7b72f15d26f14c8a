import type { WebSocket } from "ws";

/** What may wait in a socket's send buffer before we stop reading from the other side. */
const HIGH_WATER_BYTES = 1024 * 1024;

type Handle = (message: Buffer, isBinary: boolean) => void | Promise<void>;

/** One direction of a WebSocket bridge: takes messages in order, and no faster than they leave. */
export class Flow {
  readonly #source: WebSocket;
  /** Settles once every message so far is handled. Unset while none is waiting. */
  #backlog: Promise<void> | undefined;
  #isCongested = false;

  constructor(source: WebSocket, handle: Handle, onError: (error: unknown) => void) {
    this.#source = source;
    source.on("message", (message: Buffer, isBinary) => {
      try {
        const work = this.#backlog
          ? this.#backlog.then(() => handle(message, isBinary))
          : handle(message, isBinary);
        if (work) this.#await(work.catch(onError));
      } catch (error) {
        onError(error);
      }
    });
  }

  async settled(): Promise<void> {
    await this.#backlog;
  }

  get isBusy(): boolean {
    return this.#backlog !== undefined;
  }

  send(sink: WebSocket, message: Uint8Array, binary = false): void {
    if (sink.bufferedAmount + message.length < HIGH_WATER_BYTES) {
      return sink.send(message, { binary });
    }
    this.#isCongested = true;
    this.#regulate();
    sink.send(message, { binary }, () => {
      this.#isCongested = sink.readyState === sink.OPEN && sink.bufferedAmount >= HIGH_WATER_BYTES;
      this.#regulate();
    });
  }

  #await(work: Promise<void>): void {
    const backlog = work.then(() => {
      if (this.#backlog === backlog) this.#backlog = undefined;
      this.#regulate();
    });
    this.#backlog = backlog;
    this.#regulate();
  }

  #regulate(): void {
    if (this.#backlog || this.#isCongested) this.#source.pause();
    else this.#source.resume();
  }
}
