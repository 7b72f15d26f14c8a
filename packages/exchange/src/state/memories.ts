// Loads and saves what turns have found out about one model of one upstream, and about one thread there.
import type { ApiName, Memories, Memory, Switches } from "@callward/core";
import { explainLesson } from "@callward/core/internal";
import type { ExchangeContext } from "../context.js";
import type { Thread } from "../threads/find-thread.js";
import { parseRecord, type Records } from "./records.js";

/** Longer than any real model's name. */
const MAX_MODEL_LENGTH = 256;

export class StoredMemories {
  readonly #records: Records;
  readonly #id: string;
  readonly #names: { upstream: string | undefined; model: string | undefined; api?: ApiName };
  #threadId: string | undefined;
  #loaded: Memories = {};

  constructor(
    records: Records,
    { baseUrl, upstream }: ExchangeContext,
    model: string | undefined,
    api?: ApiName,
  ) {
    this.#records = records;
    // A server's route for one API may need other things than its route for another.
    this.#id = JSON.stringify(api ? [baseUrl, model, api] : [baseUrl, model]);
    this.#names = { upstream, model: model?.slice(0, MAX_MODEL_LENGTH), ...(api && { api }) };
  }

  async load(thread: Thread | undefined): Promise<Memories> {
    this.#threadId = thread && `${thread.id} ${this.#id}`;
    const stored = await this.#read();
    // Older releases kept a thread's repairs in its own record, at first for every model.
    const { repairsByModel, repairs: shared } = thread?.record ?? {};
    const repairs =
      repairsByModel?.find(([name]) => name === (this.#names.model ?? ""))?.[1] ?? shared;
    this.#loaded =
      stored.thread || !repairs?.length ? stored : { ...stored, thread: { version: 2, repairs } };
    if (this.#loaded.thread !== stored.thread) await this.#saveThread(this.#loaded.thread);
    return this.#loaded;
  }

  /** Saves what `remember` adds. Most turns add nothing, and then do not read the store again. */
  async save(remember: (memories: Memories) => Memories): Promise<Memories> {
    const loaded = this.#loaded;
    const first = remember(loaded);
    if (first.backend === loaded.backend && first.thread === loaded.thread) return loaded;
    // Another turn may have saved its own findings in the meantime.
    const { backend, thread } = await this.#read();
    const next = remember({ backend, thread });
    await Promise.all([
      next.backend &&
        next.backend !== backend &&
        this.#records.save("lessons", this.#id, { ...next.backend, ...this.#names }),
      next.thread !== thread && this.#saveThread(next.thread),
    ]);
    return next;
  }

  async #read(): Promise<Memories> {
    const [backend, thread] = await Promise.all([
      this.#records.load("lessons", this.#id),
      this.#threadId === undefined ? undefined : this.#records.load("cures", this.#threadId),
    ]);
    return { backend, thread };
  }

  async #saveThread(memory: Memory | undefined): Promise<void> {
    if (memory && this.#threadId !== undefined) {
      await this.#records.save("cures", this.#threadId, memory);
    }
  }
}

/** What is known of one model on one upstream. */
export interface BackendLessons {
  /** The host. Older releases stored neither it nor the model. */
  readonly upstream: string | undefined;
  readonly model: string | undefined;
  readonly lessons: readonly {
    readonly switches: Switches;
    /** What was refused, and what is given up. */
    readonly message: string;
    /** When the backend last refused it, in milliseconds since the epoch. */
    readonly time: number;
  }[];
}

/** Reads the value of a store's key that starts with `callward:lessons:`. */
export function lessonsIn(storedText: string): BackendLessons | undefined {
  const stored = parseRecord("lessons", storedText);
  if (!stored) return undefined;
  const lessons = (stored.lessons ?? []).map(({ switches, when = [], time }) => {
    const { problem, remedy } = explainLesson(switches, when);
    const route = stored.api ? ` This is for clients of the ${stored.api} API.` : "";
    return { switches, message: `${problem}; ${remedy}.${route}`, time };
  });
  return { upstream: stored.upstream, model: stored.model, lessons };
}
