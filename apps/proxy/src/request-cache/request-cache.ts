import { hash } from "node:crypto";
import { asObject, type JsonObject, withText } from "@callward/core/internal";
import type { RequestCodec } from "@callward/exchange";
import { LRUCache } from "lru-cache";
import type { ProxyLimits } from "../config/schema.js";
import { Attachments } from "./attachments.js";
import { parseInParts, type Parts } from "./parse-in-parts.js";
import { printInParts } from "./print-in-parts.js";

/** A shorter request is parsed as quickly as it is compared. */
const MIN_BYTES = 16 * 1024;
/** The bytes, and their strings at up to two bytes for each character. */
const COPIES = 3;
const BYTES_PER_VALUE = 150;
/** An agent at work is seldom silent for longer. */
const LIFETIME_MS = 10 * 60 * 1000;

const NO_PARTS: Parts = { body: Buffer.alloc(0), members: new Map(), items: [] };
const decoder = new TextDecoder();

/** Each thread's last request, parsed. An agent's next one is nearly the same bytes again. */
export class RequestCache {
  readonly #size: number;
  readonly #limits: ProxyLimits;
  #last: LRUCache<string, Parts> | undefined;

  /** @param budget The memory for all that the process holds, of which the cache takes a quarter at most. */
  constructor(limits: ProxyLimits, budget: number) {
    this.#limits = limits;
    const maxSize = (this.#size = Math.floor(Math.min(limits.requestCache, budget / 4)));
    if (maxSize > 0) this.#last = new LRUCache({ maxSize, ttl: LIFETIME_MS, ttlAutopurge: true });
  }

  get used(): number {
    return this.#last?.calculatedSize ?? 0;
  }

  /** @param thread Whose request this is. Parts are shared only between requests with the same one. */
  codecFor(body: Uint8Array, thread: readonly unknown[]): RequestCodec {
    const attachments = new Attachments(Buffer.from(body.buffer, body.byteOffset, body.length));
    let parts: Parts | undefined;
    return {
      bytes: attachments.rest,
      parse: () => {
        const parsed = this.#parse(attachments.rest, thread);
        parts = parsed?.parts;
        return parsed?.request;
      },
      print(outgoing) {
        const json = asObject(outgoing.json);
        const pieces = (parts && json && printInParts(json, parts)) ?? [
          Buffer.from(outgoing.body ?? ""),
        ];
        return pieces.flatMap((piece) => attachments.restore(piece));
      },
    };
  }

  /** Gives `undefined` for a body that must be parsed the usual way, which also tells what is wrong with it. */
  #parse(
    body: Buffer,
    thread: readonly unknown[],
  ): { request: JsonObject; parts: Parts } | undefined {
    const last = this.#last;
    const room = this.#size - COPIES * body.length;
    if (!last || body.length < MIN_BYTES || room <= 0) return undefined;
    const key = hash("sha256", JSON.stringify(thread));
    const earlier = last.get(key);
    // Finding the parts takes time, so it waits until a thread has come back.
    if (!earlier) return void last.set(key, NO_PARTS, { size: MIN_BYTES });
    try {
      const { depth, values } = this.#limits;
      const limits = { depth, values: Math.min(values, room / BYTES_PER_VALUE) };
      const { request, parts, count } = parseInParts(body, earlier, limits);
      last.set(key, parts, { size: COPIES * body.length + BYTES_PER_VALUE * count });
      return { request: withText(request, () => decoder.decode(body)), parts };
    } catch {
      last.delete(key);
      return undefined;
    }
  }

  /** Forgets all, and keeps nothing more. An open WebSocket may still ask. */
  close(): void {
    this.#last?.clear();
    this.#last = undefined;
  }
}
