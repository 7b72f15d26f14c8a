import type { TurnDetails, TurnRecord } from "@callward/exchange";
import { LRUCache } from "lru-cache";
import { hasIncident, type Note, notesOf } from "./notes.js";

/** A turn every six seconds, for eight hours. */
const MAX_TURNS = 5000;
/** Of all notes as JSON. Only turns with very many findings reach it. */
const MAX_SIZE = 16_000_000;
/** This many old turns with incidents outlast newer ones, so no storm of retries drops them. */
const MAX_SPARED = 1000;
const MAX_SHARED_NOTES = 64;

/** A turn that has ended. */
export interface Turn extends Omit<TurnRecord, "findings" | "lessons">, TurnDetails {
  /** Its place in the order in which turns began. */
  readonly number: number;
  readonly notes: readonly Note[];
  readonly findingCount: number;
  readonly size: number;
}

/** The latest turns that have ended, in the order in which they began. */
export class History {
  readonly turns: Turn[] = [];
  dropped = 0;
  /** When the latest of the dropped turns began. */
  droppedUntil = 0;
  #size = 0;
  /** Most turns of an agent have the same routine findings, and so share one list. */
  readonly #notes = new LRUCache<string, Note[]>({
    max: MAX_SHARED_NOTES,
    memoMethod: (text) => JSON.parse(text) as Note[],
  });

  add(whole: TurnRecord, details: TurnDetails, number: number): Turn {
    const { findings, lessons: _, ...record } = whole;
    // By way of JSON, since a name that was cut short keeps all of the long one in memory.
    const notes = JSON.stringify(notesOf(findings));
    const size = notes.length;
    const rest = JSON.stringify({
      ...record,
      ...details,
      number,
      findingCount: findings.length,
      size,
      notes: [],
    });
    const turn = Object.assign(JSON.parse(rest) as Turn, { notes: this.#notes.memo(notes) });
    this.turns.splice(this.turns.findLastIndex((each) => each.number < number) + 1, 0, turn);
    this.#size += size;
    while (this.turns.length > MAX_TURNS || this.#size > MAX_SIZE) this.#dropOne();
    return turn;
  }

  #dropOne(): void {
    const spared = Math.min(MAX_SPARED, this.turns.length / 2);
    const at = this.turns.findIndex(({ notes }, index) => index > spared || !hasIncident(notes));
    for (const { size, time } of this.turns.splice(at > spared ? 0 : Math.max(at, 0), 1)) {
      this.#size -= size;
      this.dropped++;
      this.droppedUntil = Math.max(this.droppedUntil, time);
    }
  }
}
