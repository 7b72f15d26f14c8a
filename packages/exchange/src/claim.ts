import type { ExchangeContext } from "./context.js";

/** A claim grows in steps, so that most events cost no call. */
const STEP_BYTES = 16 * 1024;

/** What one thing that a turn holds takes of the process's memory budget. */
export class Claim {
  readonly #reserve: ExchangeContext["reserve"];
  readonly #steps: { readonly bytes: number; readonly free: () => void }[] = [];
  #bytes = 0;

  readonly #turn: object;

  constructor({ reserve }: ExchangeContext, turn: object) {
    this.#reserve = reserve;
    this.#turn = turn;
  }

  /** @throws `RequestError` if there is no room for this much. */
  set(bytes: number): void {
    for (
      let last = this.#steps.at(-1);
      last && this.#bytes - last.bytes >= bytes;
      last = this.#steps.at(-1)
    ) {
      this.#steps.pop();
      this.#bytes -= last.bytes;
      last.free();
    }
    if (bytes <= this.#bytes || !this.#reserve) return;
    const more = Math.max(bytes - this.#bytes, STEP_BYTES);
    this.#steps.push({ bytes: more, free: this.#reserve(more, this.#turn) });
    this.#bytes += more;
  }
}
