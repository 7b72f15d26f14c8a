import { testRequestRule } from "../support/request.js";

const parents = { cacheKey: "parent" };

testRequestRule("fork-cache-key", {
  changes: {
    "replaces another key": [
      { prompt_cache_key: "child" },
      { prompt_cache_key: "parent" },
      parents,
    ],
    "adds a missing key": [{}, { prompt_cache_key: "parent" }, parents],
  },
  leaves: {
    "the parent's key": [{ prompt_cache_key: "parent" }, parents],
    "a thread that is no fork": [{ prompt_cache_key: "own" }],
  },
});
