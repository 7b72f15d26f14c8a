import {
  chainOf,
  type Fingerprint,
  fingerprintOf,
  fingerprintWithOutput,
  lineageOf,
} from "@callward/core";
import { asText, type JsonObject } from "@callward/core/internal";
import type { ChainRecord, Records } from "../state/records.js";
import { type CacheBreak, cacheBreakIn } from "./cache-monitor.js";
import { spawnId, type Thread } from "./find-thread.js";

/** A request that the backend has taken. */
export interface AcceptedTurn {
  /** As the client sent it, but with the cache key that the backend got. */
  readonly request: JsonObject;
  readonly thread: Thread;
  readonly continued: ChainRecord | undefined;
}

/** Saves a turn in its thread's record. It lives as long as the reply, so it keeps only hashes. */
export class ThreadRecorder {
  readonly #saved: Promise<unknown>;
  readonly #records: Records;
  readonly #thread: Pick<Thread, "id" | "origin" | "rules">;
  readonly #key: string | undefined;
  readonly #fingerprint: Fingerprint | undefined;
  #cacheBreak: CacheBreak | undefined;

  /** @param isContinuable Whether a chained request can continue this one. */
  constructor(turn: AcceptedTurn, isContinuable: boolean, records: Records) {
    const { request, thread } = turn;
    const { id, origin, rules, metadata, record, inheritedKey, newSpawn } = thread;
    const fingerprint = fingerprintFor(turn);
    const isComparable = fingerprint !== undefined && metadata.isTurn;
    this.#records = records;
    this.#thread = { id, origin, rules };
    this.#key = asText(request.prompt_cache_key);
    this.#fingerprint = isContinuable ? fingerprint : undefined;
    this.#cacheBreak = isComparable ? cacheBreakIn(fingerprint, thread) : undefined;

    this.#saved = Promise.all([
      records.save("thread", id, {
        ...(isComparable ? { fingerprint, window: metadata.window } : record),
        inheritedKey,
        repairs: undefined,
        repairsByModel: record?.repairsByModel,
      }),
      newSpawn && this.#saveSpawn(newSpawn, { isChild: metadata.parentId !== undefined }),
    ]);
  }

  /** Also saves the response's spawn calls, since a child may come before the parent's next turn. */
  async save(response: JsonObject): Promise<void> {
    const { origin, rules } = this.#thread;
    const spawns = rules.followsForks ? lineageOf(response.output).spawns : [];
    await Promise.all([
      this.#saved,
      ...spawns.map((spawn) => this.#saveSpawn(spawnId(origin, spawn), { isChild: false })),
    ]);
  }

  /** What the chain's next request needs to know of its thread. */
  afterResponse(response: JsonObject): ChainRecord["thread"] {
    const { id, origin, rules } = this.#thread;
    const before = this.#fingerprint;
    if (!before) return undefined;
    const fingerprint = rules.comparesPrefixes ? fingerprintWithOutput(before, response) : before;
    return { id, origin, fingerprint };
  }

  /** Gives the request's cache break, once. */
  takeCacheBreak(): CacheBreak | undefined {
    const found = this.#cacheBreak;
    this.#cacheBreak = undefined;
    return found;
  }

  #saveSpawn(id: string, { isChild }: { isChild: boolean }): Promise<void> {
    return this.#records.save("spawn", id, { thread: this.#thread.id, key: this.#key, isChild });
  }
}

function fingerprintFor({ request, thread, continued }: AcceptedTurn): Fingerprint | undefined {
  const earlier = continued?.thread?.fingerprint;
  // Without the start of its chain, a request's prefix is unknown.
  if (!earlier && chainOf(request)) return undefined;
  if (thread.rules.comparesPrefixes) return fingerprintOf(request, earlier);
  // Version 0 holds no hashes and compares with nothing. Forks still need its key.
  return { version: 0, key: asText(request.prompt_cache_key) };
}
