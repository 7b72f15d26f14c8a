// What turns have found out about a backend, or about one thread on it.
import { z } from "zod";
import type { RuleId } from "../names.js";
import type { Needs, Switches } from "../needs/needs.js";
import { switchesSchema } from "../needs/schema.js";

/** A claim about later requests. Times are in milliseconds since the epoch. */
export interface Lesson {
  readonly switches: Switches;
  /** It holds only for a request with all these features, such as `reasoning.effort=minimal`. */
  readonly when?: readonly string[] | undefined;
  /** When the backend last showed that it needs this. */
  readonly time: number;
  /** When to try without it. */
  readonly retryAt: number;
}

/** A cure that has worked once, or together with others. It is applied only after a refusal. */
export interface Guess {
  readonly switches: Switches;
  /** The features that it takes out of a request. */
  readonly about: readonly string[];
  /** It once made the difference. If it does so in a later turn too, it becomes a lesson. */
  readonly isProven: boolean;
}

/** Plain JSON that holds no text of the user's. Keep it as it is, and give it to later turns. */
export interface Memory {
  readonly version: 2;
  readonly lessons?: readonly Lesson[] | undefined;
  readonly guesses?: readonly Guess[] | undefined;
  /** Of a thread: the rules that its history needs, and `RULE:HASH` for each thing that one was pointed at. */
  readonly repairs?: readonly string[] | undefined;
  /** Of a backend: the features that it has accepted, each with the time. */
  readonly accepted?: Readonly<Record<string, number>> | undefined;
  /** Of a backend: hashes of the last requests that failed with no cause given. */
  readonly failed?: readonly string[] | undefined;
  /** Of a backend: when a response last failed with no output, after it had been accepted. */
  readonly failedLateAt?: number | undefined;
}

/** The memory of one credential, upstream and model, and that of one conversation there. */
export interface Memories {
  readonly backend?: Memory | undefined;
  readonly thread?: Memory | undefined;
}

const words = z.array(z.string()).optional();
const switches = switchesSchema as z.ZodType<Switches>;

export const memorySchema: z.ZodType<Memory> = z.object({
  version: z.literal(2),
  lessons: z
    .array(z.object({ switches, when: words, time: z.number(), retryAt: z.number() }))
    .optional(),
  guesses: z
    .array(z.object({ switches, about: z.array(z.string()), isProven: z.boolean() }))
    .optional(),
  repairs: words,
  accepted: z.record(z.string(), z.number()).optional(),
  failed: words,
  failedLateAt: z.number().optional(),
});

export const needsOfRepairs = (repairs: readonly string[] = []): Needs => ({
  source: "thread",
  rules: repairs.filter((entry): entry is RuleId => !entry.includes(":")),
  targets: repairs.filter((entry) => entry.includes(":")),
});

/** A backend may change, so what it accepted counts for a day. */
const ACCEPTED_MS = 24 * 3_600_000;

export const hasAccepted = (memory: Memory | undefined, feature: string, now: number): boolean =>
  now - (memory?.accepted?.[feature] ?? -Infinity) < ACCEPTED_MS;
