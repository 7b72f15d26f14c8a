import type { JsonObject } from "../json/values.js";
import { Fifo } from "./fifo.js";
import type { Renderer } from "./renderer.js";
import type { Slot } from "./slots.js";

type Queued =
  | { readonly event: JsonObject; readonly slot: Slot; readonly size: number }
  | { readonly event: unknown; readonly slot?: undefined; readonly size: number };

/** Events on their way to the client. They leave in the order in which they came. */
export class Outbox {
  heldSize = 0;
  readonly #queue = new Fifo<Queued>();
  readonly #renderer: Renderer;

  constructor(renderer: Renderer) {
    this.#renderer = renderer;
  }

  get isEmpty(): boolean {
    return !this.#queue.first;
  }

  add(queued: Queued): void {
    this.#queue.push(queued);
    this.heldSize += queued.size;
  }

  /** Everything up to the first event of an item that is held. */
  drain(): unknown[] {
    const events: unknown[] = [];
    for (let next = this.#queue.first; next && !next.slot?.isHeld; next = this.#queue.first) {
      this.#queue.shift();
      this.heldSize -= next.size;
      const due = next.slot ? this.#renderer.render(next.event, next.slot) : [next.event];
      for (const event of due) events.push(event);
    }
    return events;
  }
}
