import type { ToolRule } from "../request-rule.js";

export const hoistTools: ToolRule = {
  id: "hoist-tools",
  summary: "Move the tools of `additional_tools` items to the end of `tools`.",
  problem: "The backend does not take `additional_tools`",
  remedy: "the tools were appended to `tools`",
  rewrite: (tool) =>
    tool.source === "additional_tools" ? { ...tool, source: "tools" } : undefined,
  rewriteItem: ({ type, tools }) =>
    type === "additional_tools" && Array.isArray(tools) && tools.length === 0 ? null : undefined,
};
