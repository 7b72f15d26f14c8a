import { isClientCall } from "../protocol/calls.js";
import { bodyOf, type Item, mustWait } from "./item.js";

/**
 * Some backends never finish the text before a call. The call then waits, so that the events that
 * a rule adds for that text at the end of the response can go ahead of it.
 */
export class TextFirst {
  /** Unfinished messages and reasoning, of which the client has had every event. */
  readonly #open = new Set<Item>();
  readonly #waiting: Item[] = [];

  /**
   * Takes each of the backend's events for an item.
   *
   * @param isQueued Whether other events are waiting ahead of it.
   */
  push(item: Item, isFirst: boolean, isQueued: boolean): void {
    const body = bodyOf(item) ?? {};
    if (item.done || isQueued || mustWait(item)) {
      if (this.#open.delete(item) && this.#open.size === 0) this.end();
    } else if (isFirst && (body.type === "message" || body.type === "reasoning")) {
      this.#open.add(item);
    }
  }

  /** Makes a finished call wait, if text before it is unfinished. */
  holdBack(item: Item): void {
    if (this.#open.size === 0 || !item.done || !isClientCall(item.done)) return;
    item.awaitsText = true;
    this.#waiting.push(item);
  }

  /** Whether an event that is added for this item goes ahead of all that wait. */
  overtakes(item: Item): boolean {
    return this.#open.has(item);
  }

  end(): void {
    this.#open.clear();
    for (const call of this.#waiting.splice(0)) call.awaitsText = false;
  }
}
