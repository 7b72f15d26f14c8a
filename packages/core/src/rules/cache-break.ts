import type { Rule } from "./rule.js";

/** It spans two exchanges, so whoever keeps the fingerprints runs it: see `findCacheBreak`. */
export const cacheBreak: Rule = {
  id: "cache-break",
  summary: "Report a turn or a fork whose prefix no longer matches the cached one.",
};
