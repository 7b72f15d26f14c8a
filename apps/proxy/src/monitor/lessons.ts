import type { Switches } from "@callward/core";
import { digest, explainLesson } from "@callward/core/internal";
import type { TurnRecord } from "@callward/exchange";
import { LRUCache } from "lru-cache";

/** Clients choose the model's name, and each caller has lessons of its own. */
const MAX_ENTRIES = 256;

/** A lesson that a turn was served under. */
export interface UsedLesson {
  readonly upstream: string | undefined;
  readonly model: string | undefined;
  readonly switches: Switches;
  /** What was refused, and what is given up. */
  readonly message: string;
  /** In milliseconds since the epoch. */
  readonly usedAt: number;
}

/** One sentence: what was refused, and what is given up. */
export function describeLesson(switches: Switches): string {
  const { problem, remedy } = explainLesson(switches);
  return `${problem}; ${remedy}.`;
}

/** The lessons that the turns of all callers have used. A `Store` cannot list its keys. */
export class LessonList {
  readonly #entries = new LRUCache<string, UsedLesson>({ max: MAX_ENTRIES });

  get entries(): UsedLesson[] {
    return [...this.#entries.rvalues()] as UsedLesson[];
  }

  add({ upstream, model, lessons, time }: TurnRecord): void {
    for (const switches of lessons) {
      const key = digest([upstream, model, switches]);
      this.#entries.set(key, {
        upstream,
        model,
        switches,
        message: describeLesson(switches),
        usedAt: time,
      });
    }
  }
}
