// A store has two sections, so that busy threads never push out what is known of a backend.
import type { ProxyLimits } from "../config/schema.js";

export const LESSONS_PREFIX = "callward:lessons:";
export const PROBES_PREFIX = "callward:probes:";

/** How long a store keeps what is known of a backend. */
export const BACKEND_AGE_MS: number = 30 * 24 * 60 * 60 * 1000;
const BACKEND_SHARE = 1 / 8;

export interface Section {
  readonly name: "threads" | "backends";
  readonly maxBytes: number;
  readonly ttlMs: number;
}

/** Makes one thing for each section, and gives the function that picks the one for a key. */
export function bySection<T>(
  { storeSize, storeAge }: ProxyLimits,
  make: (section: Section) => T,
): (key: string) => T {
  const share = (part: number): number => Math.ceil(storeSize * part);
  const threads = make({ name: "threads", maxBytes: share(1 - BACKEND_SHARE), ttlMs: storeAge });
  const backends = make({
    name: "backends",
    maxBytes: share(BACKEND_SHARE),
    ttlMs: BACKEND_AGE_MS,
  });
  return (key) =>
    key.startsWith(LESSONS_PREFIX) || key.startsWith(PROBES_PREFIX) ? backends : threads;
}
