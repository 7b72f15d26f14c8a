import { numeral, showProgress } from "../terminal.js";

const REDRAW_MS = 100;

/** The line on a terminal that says how far `check` is. */
export class Progress {
  readonly #isOn: boolean;
  #total = 0;
  #begun = 0;
  #bytes = 0;
  #drawnAt = -Infinity;
  #isShown = false;

  constructor(isOn: boolean) {
    this.#isOn = isOn;
  }

  expect(inputs: number): void {
    this.#total = inputs;
  }

  /** Counts an input that is begun. */
  next(): void {
    this.#begun++;
    this.addBytes(0);
  }

  addBytes(bytes: number): void {
    this.#bytes += bytes;
    if (!this.#isOn || performance.now() - this.#drawnAt < REDRAW_MS) return;
    const read = this.#bytes < 1e6 ? "" : `, ${numeral(Math.floor(this.#bytes / 1e6))} MB read`;
    showProgress(`Checking ${numeral(this.#begun)} of ${numeral(this.#total)}${read}`);
    this.#drawnAt = performance.now();
    this.#isShown = true;
  }

  /** Makes way for other output. */
  clear(): void {
    if (this.#isShown) showProgress();
    this.#isShown = false;
  }
}
