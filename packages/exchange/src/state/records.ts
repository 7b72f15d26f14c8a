import {
  type Carry,
  type Fingerprint,
  type Memory,
  parseJson,
  type Switches,
} from "@callward/core";
import { asObject, memorySchema, notify, switchesSchema } from "@callward/core/internal";
import { z } from "zod";
import type { ExchangeContext } from "../context.js";
import { encoder } from "../json.js";

// Core checks the version and shape of its own values when it reads them.
const carry = z.custom<Carry>((value) => typeof value === "object" && value !== null);
// But the cache key is read here, and goes into a request.
const fingerprint = z.custom<Fingerprint>(
  (value) =>
    typeof asObject(value)?.version === "number" &&
    typeof (asObject(value)?.key ?? "") === "string",
);

/** The needs of a thread: rule ids, and targets, which have a colon. */
const repairs = z.array(z.string()).readonly();

const chain = z.object({
  carry,
  /** Hashes of the findings that turns have had on this response. */
  findings: z.array(z.string()).optional(),
  /** Which thread the chain belongs to, and its prefix so far. */
  thread: z.object({ id: z.string(), origin: z.string().optional(), fingerprint }).optional(),
});

const DAY_MS = 24 * 3_600_000;

const RECORDS = {
  response: chain,
  conversation: chain,
  thread: z.object({
    fingerprint: fingerprint.optional(),
    /** Codex counts compactions in this. */
    window: z.number().optional(),
    inheritedKey: z.string().optional(),
    /** Older releases wrote these two. */
    repairs: repairs.optional(),
    repairsByModel: z.array(z.tuple([z.string(), repairs])).optional(),
  }),
  /** By thread and model: the size of the last prompt. */
  prompt: z.union([
    z.object({ words: z.number(), tokens: z.number() }),
    // Older releases counted characters, of which a word takes two at least.
    z
      .object({ characters: z.number(), tokens: z.number() })
      .transform(({ characters, tokens }) => ({ words: characters / 2, tokens })),
  ]),
  /** By thread: for each response that was cut, the hashes of its side effects and of its request's last item. */
  delivered: z.union([
    z.object({
      version: z.literal(2),
      cuts: z.array(
        z.object({ keys: z.array(z.string()), after: z.string().optional(), time: z.number() }),
      ),
    }),
    // Older releases stored only the hashes.
    z
      .array(z.string())
      .transform((keys) => ({ version: 2 as const, cuts: [{ keys, after: undefined, time: 0 }] })),
  ]),
  /** By upstream and model, and by API unless that is Responses. */
  lessons: z.union([
    memorySchema.and(
      z.object({ upstream: z.string(), model: z.string(), api: z.string() }).partial(),
    ),
    // Older releases stored only a list, whose lessons held for a day.
    z
      .array(z.object({ switches: switchesSchema as z.ZodType<Switches>, time: z.number() }))
      .transform((list): Memory & { upstream?: undefined; model?: undefined; api?: undefined } => ({
        version: 2,
        lessons: list.map((lesson) => ({ ...lesson, retryAt: lesson.time + DAY_MS })),
      })),
  ]),
  /** By thread, upstream and model. */
  cures: memorySchema,
  spawn: z.object({ thread: z.string(), key: z.string().optional(), isChild: z.boolean() }),
};

type Kind = keyof typeof RECORDS;
export type Stored<K extends Kind> = z.infer<(typeof RECORDS)[K]>;
/** What one response leaves for the next request of its chain. */
export type ChainRecord = Stored<"response">;

const VERSION = 1;
const envelope = z.object({ version: z.literal(VERSION), value: z.unknown() });
const DEFAULT_TIMEOUT_MS = 250;
const WAIT_SLICES = 5;

/** A damaged record counts as missing. */
export function parseRecord<K extends Kind>(kind: K, text: string): Stored<K> | undefined {
  const stored = envelope.safeParse(parseJson(text)).data;
  return stored && (RECORDS[kind].safeParse(stored.value).data as Stored<K> | undefined);
}

/** One caller's records in the store. A store that fails reads as empty. */
export class Records {
  readonly #context: ExchangeContext;

  constructor(context: ExchangeContext) {
    this.#context = context;
  }

  async load<K extends Kind>(kind: K, id: string): Promise<Stored<K> | undefined> {
    const text = await this.#use(kind, id, (key) => this.#context.store.get(key));
    return text ? parseRecord(kind, text) : undefined;
  }

  async save<K extends Kind>(kind: K, id: string, value: Stored<K>): Promise<void> {
    await this.#use(kind, id, (key) =>
      this.#context.store.set(key, JSON.stringify({ version: VERSION, value })),
    );
  }

  /** Stands for an id where the id itself must not be shown. */
  async shortHash(id: string): Promise<string | undefined> {
    return (await this.#hash(`shown ${id}`).catch(() => undefined))?.slice(0, 8);
  }

  async #hash(id: string): Promise<string> {
    const { scope, hash = sha256 } = this.#context;
    return hash(JSON.stringify([scope, id]));
  }

  async #use<T>(
    kind: Kind,
    id: string,
    operation: (key: string) => Promise<T>,
  ): Promise<T | undefined> {
    const { storeTimeoutMs = DEFAULT_TIMEOUT_MS, onStoreError } = this.#context;
    let timer: ReturnType<typeof setInterval> | undefined;
    try {
      const key = `callward:${kind}:${await this.#hash(id)}`;
      // The wait is counted in slices, so that time in which this process was busy costs only one.
      const timeout = new Promise<never>((_, reject) => {
        let slices = WAIT_SLICES;
        const tick = (): void => {
          if (--slices === 0) reject(new Error("The store did not answer in time."));
        };
        timer = setInterval(tick, storeTimeoutMs / WAIT_SLICES);
      });
      return await Promise.race([operation(key), timeout]);
    } catch (error) {
      notify(onStoreError, error);
      return undefined;
    } finally {
      clearInterval(timer);
    }
  }
}

async function sha256(text: string): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", encoder.encode(text)));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
