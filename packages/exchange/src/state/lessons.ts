import type { Switches } from "@callward/core";
import { digest } from "@callward/core/internal";
import type { Records, Stored } from "./records.js";

/** A backend that was upgraded gets its features back. If not, the price is one refusal a day. */
const LIFETIME_MS = 24 * 60 * 60 * 1000;
/** Far more than any backend teaches. */
const MAX_LESSONS = 64;

/** What one caller's refusals have taught about one model of one upstream. */
export class LessonStore {
  readonly #records: Records;
  readonly #id: string;

  constructor(records: Records, baseUrl: string | undefined, model: string | undefined) {
    this.#records = records;
    this.#id = JSON.stringify([baseUrl, model]);
  }

  async load(): Promise<Switches[]> {
    return (await this.#current()).map(({ switches }) => switches);
  }

  /** Adds those that no other turn has added in the meantime, and gives all. */
  async add(lessons: readonly Switches[]): Promise<Switches[]> {
    const current = await this.#current();
    const known = new Set(current.map(({ switches }) => digest(switches)));
    const fresh = lessons.filter((lesson) => !known.has(digest(lesson)));
    const added = fresh.map((switches) => ({ switches, time: Date.now() }));
    const all = [...current, ...added].slice(-MAX_LESSONS);
    await this.#records.save("lessons", this.#id, all);
    return all.map(({ switches }) => switches);
  }

  async #current(): Promise<Stored<"lessons">> {
    const stored = (await this.#records.load("lessons", this.#id)) ?? [];
    return stored.filter(({ time }) => Date.now() - time < LIFETIME_MS);
  }
}
