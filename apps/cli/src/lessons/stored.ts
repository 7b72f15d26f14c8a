// Reads and removes what the store knows of backends. A proxy keeps no copy, so it forgets too.
import { lessonsIn } from "@callward/exchange";
import {
  type LastingStore,
  LESSONS_PREFIX,
  Probes,
  PROBES_PREFIX,
  probesIn,
} from "@callward/proxy/internal";
import type { Filter, Known } from "./known.js";

/** The cures that hold for single threads. Their records name no backend. */
const CURES_PREFIX = "callward:cures:";

async function valuesUnder(store: LastingStore, prefix: string): Promise<[string, string][]> {
  const keys = await store.keys(prefix);
  return Promise.all(keys.map(async (key) => [key, (await store.get(key)) ?? ""]));
}

export async function knownIn(store: LastingStore): Promise<Known[]> {
  const probed = (await valuesUnder(store, PROBES_PREFIX)).flatMap(([, text]): Known[] => {
    const record = probesIn(text);
    return record?.probes.map((probe) => ({ upstream: hostOf(record), ...probe })) ?? [];
  });
  const learned = (await valuesUnder(store, LESSONS_PREFIX)).flatMap(([, text]): Known[] => {
    const { upstream, model, lessons = [] } = lessonsIn(text) ?? {};
    return lessons.map((lesson) => ({ upstream, model, source: "refusal", ...lesson }));
  });
  return [...probed, ...learned];
}

const hostOf = ({ upstream }: { readonly upstream: string }): string => new URL(upstream).host;

export async function forget(store: LastingStore, isMeant: Filter): Promise<void> {
  for (const [key, text] of await valuesUnder(store, PROBES_PREFIX)) {
    const record = probesIn(text);
    const kept = record?.probes.filter((probe) => !isMeant({ upstream: hostOf(record), ...probe }));
    if (!record || !kept?.length) await store.delete(key);
    else if (kept.length < record.probes.length) {
      await new Probes(store, record.upstream).replace(kept);
      if (!store.isUp()) throw new Error("The store is down.");
    }
  }
  for (const [key, text] of await valuesUnder(store, LESSONS_PREFIX)) {
    const record = lessonsIn(text);
    if (!record || isMeant(record)) await store.delete(key);
  }
  // A thread on another backend pays for this with one refusal.
  for (const key of await store.keys(CURES_PREFIX)) await store.delete(key);
}
