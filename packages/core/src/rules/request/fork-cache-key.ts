import { patch } from "../../json/lossless.js";
import type { RequestRule } from "../request-rule.js";

export const forkCacheKey: RequestRule = {
  id: "fork-cache-key",
  summary: "Give a forked thread the `prompt_cache_key` of its parent.",
  isRoutine: true,
  rewrite(request, { cacheKey, report }) {
    if (cacheKey === undefined || cacheKey === request.prompt_cache_key) return request;
    report({ problem: "A fork lacks its parent's cache key", remedy: "it was given that key" });
    return patch(request, { prompt_cache_key: cacheKey });
  },
};
