import type { TurnProgress, TurnStart } from "@callward/exchange";
import { type Note, notesOf } from "./notes.js";

/** A turn that has not ended. */
export interface RunningTurn extends TurnStart, Pick<TurnProgress, "attempts"> {
  /** Its place in the order in which turns began. */
  readonly number: number;
  readonly awaits: TurnProgress["awaits"] | "connection";
  readonly notes: readonly Note[];
}

/** The turns of one request or WebSocket. */
interface Follower {
  add(start: TurnStart, progress: () => TurnProgress | undefined): void;
  /** Until `waiting` settles, the turns wait for a backend that is down. */
  duringOutage<T>(waiting: Promise<T>): Promise<T>;
  close(): void;
}

interface Entry {
  readonly number: number;
  readonly follower: Follower;
  readonly read: () => RunningTurn | undefined;
}

/** The turns that are under way. They are asked how far they are only when the page is drawn. */
export class RunningTurns {
  readonly #entries = new Map<string, Entry>();
  #begun = 0;

  /** Oldest first. */
  get turns(): RunningTurn[] {
    return [...this.#entries.values()].flatMap(({ read }) => read() ?? []);
  }

  follow(): Follower {
    let isDown = false;
    const follower: Follower = {
      add: (start, progress) => {
        const number = ++this.#begun;
        function read(): RunningTurn | undefined {
          const now = progress();
          if (!now) return undefined;
          const awaits = isDown ? "connection" : now.awaits;
          return { ...start, number, awaits, attempts: now.attempts, notes: notesOf(now.findings) };
        }
        this.#entries.set(start.id, { number, follower, read });
      },
      duringOutage(waiting) {
        isDown = true;
        return waiting.finally(() => (isDown = false));
      },
      close: () => {
        for (const [id, entry] of this.#entries) {
          if (entry.follower === follower) this.#entries.delete(id);
        }
      },
    };
    return follower;
  }

  /** Gives the turn's number. One that ended before it could start gets the next. */
  end(id: string): number {
    const number = this.#entries.get(id)?.number ?? ++this.#begun;
    this.#entries.delete(id);
    return number;
  }
}
