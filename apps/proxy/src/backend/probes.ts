// What `doctor` and the launchers have found out by test requests: one record for each upstream.
import { hash } from "node:crypto";
import { parseJson, type Switches } from "@callward/core";
import { mergeSwitches, switchesSchema } from "@callward/core/internal";
import type { ModelFacts, Store } from "@callward/exchange";
import { z } from "zod";
import { backendOf, publicPart } from "../base-url.js";
import { BACKEND_AGE_MS, PROBES_PREFIX } from "../store/sections.js";

/** What one run of probes found. It holds no words of the backend's. */
export interface Probe {
  readonly model: string;
  /** Whether the server seems to have one model, which may answer to any name. */
  readonly isForAnyModel: boolean;
  /** The profile that it ran under. Under another one, the server is taken for another. */
  readonly profile: string;
  readonly source: "doctor" | "launcher";
  /** What requests need beyond the profile. */
  readonly switches: Switches;
  /** What was found, and what is done about it. */
  readonly message: string;
  /** In milliseconds since the epoch. */
  readonly time: number;
}

export interface ProbeRecord {
  /** The base URL, with no query. */
  readonly upstream: string;
  readonly probes: readonly Probe[];
}

const VERSION = 1;
const MAX_PROBES = 64;
const DEFAULT_WAIT_MS = 5000;

const recordSchema = z.object({
  version: z.literal(VERSION),
  value: z.object({
    upstream: z.url(),
    probes: z.array(
      z.object({
        model: z.string(),
        isForAnyModel: z.boolean(),
        profile: z.string(),
        source: z.enum(["doctor", "launcher"]),
        switches: switchesSchema as z.ZodType<Switches>,
        message: z.string(),
        time: z.number(),
      }),
    ),
  }),
});

/** Reads a stored record, less what has expired. A damaged one counts as missing. */
export function probesIn(storedText: string): ProbeRecord | undefined {
  const record = recordSchema.safeParse(parseJson(storedText)).data?.value;
  const isFresh = ({ time }: Probe): boolean => Date.now() - time < BACKEND_AGE_MS;
  return record && { ...record, probes: record.probes.filter(isFresh) };
}

/** The probes of one upstream. They hold for every caller, since no caller can write them. */
export class Probes {
  readonly #store: Store;
  readonly #upstream: string;
  readonly #key: string;
  readonly #waitMs: number;
  #latest: readonly Probe[] = [];

  /** @param waitMs How long a slow store is waited for. The default is too long for traffic. */
  constructor(store: Store, baseUrl: string, waitMs: number = DEFAULT_WAIT_MS) {
    this.#store = store;
    this.#upstream = publicPart(baseUrl);
    this.#key = PROBES_PREFIX + hash("sha256", backendOf(baseUrl));
    this.#waitMs = waitMs;
  }

  /** Never rejects: while the store fails, what it gave last stands. */
  async under(profile: string): Promise<Probe[]> {
    await this.#load().catch(() => {});
    return this.#latest.filter((each) => each.profile === profile);
  }

  /** Takes the place of an earlier probe of that model. */
  async add(probe: Probe): Promise<void> {
    await this.#load().catch(() => {});
    const others = this.#latest.filter(
      ({ model, profile }) => model !== probe.model || profile !== probe.profile,
    );
    await this.replace([...others, probe].slice(-MAX_PROBES));
  }

  replace(probes: readonly Probe[]): Promise<void> {
    this.#latest = probes;
    const value: ProbeRecord = { upstream: this.#upstream, probes };
    return this.#store.set(this.#key, JSON.stringify({ version: VERSION, value }));
  }

  async #load(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<void>((done) => (timer = setTimeout(done, this.#waitMs)));
    const reading = this.#store.get(this.#key).then((text) => {
      this.#latest = (text && probesIn(text)?.probes) || [];
    });
    await Promise.race([reading, late]).finally(() => clearTimeout(timer));
  }
}

/** Those of the probes that hold for this model. */
export function probesFor(model: string, probes: readonly Probe[]): Probe[] {
  const own = probes.filter((each) => each.model === model);
  return own.length > 0 ? own : probes.filter(({ isForAnyModel }) => isForAnyModel);
}

/** What the server says of its models, and what probes have shown besides. */
export function withProbes(
  facts: ModelFacts | undefined,
  probes: readonly Probe[],
): ModelFacts | undefined {
  if (probes.length === 0) return facts;
  return {
    contextSizeOf: async (model) => facts?.contextSizeOf(model),
    async switchesFor(model) {
      const found = probesFor(model, probes);
      const told = await facts?.switchesFor(model);
      return mergeSwitches([told ?? {}, ...found.map(({ switches }) => switches)]);
    },
  };
}
