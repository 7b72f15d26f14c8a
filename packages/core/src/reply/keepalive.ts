import { asObject, type JsonObject } from "../json/values.js";
import { envelopeOf } from "../protocol/events.js";

const KEEPALIVE_MS = 15_000;

/** Codex's idle timer runs while a long call is held, and only an event resets it. */
export class Keepalive {
  readonly #now: () => number;
  #quiet: { since: number; readonly lastSent: number } | undefined;

  constructor(now: () => number) {
    this.#now = now;
  }

  /** The client got an event. */
  reset(): void {
    this.#quiet = undefined;
  }

  /** Takes an event for which the client got nothing. Gives a keepalive if one is due. */
  check(event: unknown, firstHeld: unknown, lastNumber: number): JsonObject[] {
    const now = this.#now();
    // A client resumes after the last number that it saw, so it must not see a held event's.
    const unsent = asObject(firstHeld)?.sequence_number ?? asObject(event)?.sequence_number;
    this.#quiet ??= { since: now, lastSent: typeof unsent === "number" ? unsent - 1 : 0 };
    if (now - this.#quiet.since < KEEPALIVE_MS) return [];
    this.#quiet.since = now;
    const envelope = envelopeOf(asObject(event) ?? {});
    const sequence_number = Math.max(this.#quiet.lastSent, lastNumber);
    return [{ type: "keepalive", ...envelope, sequence_number }];
  }
}
