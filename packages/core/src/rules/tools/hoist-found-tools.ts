import { patch } from "../../json/lossless.js";
import { editWithGroup } from "../../tools/declarations.js";
import type { ToolRule } from "../request-rule.js";

export const hoistFoundTools: ToolRule = {
  id: "hoist-found-tools",
  summary: "Move the tools that a search found to the end of `tools`, so that they are callable.",
  problem: "The backend cannot load tools from a search",
  remedy: "they were appended to `tools`, which costs the cached prefix from there on once",
  rewrite(tool) {
    if (tool.source !== "tool_search_output") return undefined;
    // In `tools`, a deferred tool would wait for another search.
    const loaded = editWithGroup(tool, (entry) => patch(entry, { defer_loading: undefined }));
    return { ...(loaded ?? tool), source: "tools" };
  },
};
