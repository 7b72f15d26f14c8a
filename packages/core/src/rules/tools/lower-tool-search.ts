import { labelOf } from "../../protocol/identity.js";
import { isOutput } from "../../protocol/outputs.js";
import { identityOf, isClientSearch, redeclare } from "../../tools/declarations.js";
import type { ToolRule } from "../request-rule.js";

const QUERY = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };

export const lowerToolSearch: ToolRule = {
  id: "lower-tool-search",
  summary: "Declare a client-run `tool_search` as a function.",
  problem: "The backend does not take `tool_search`",
  remedy: "it was declared as a function",
  rewrite(tool) {
    const { description, parameters } = tool.declaration;
    if (!isClientSearch(tool.declaration)) return undefined;
    return redeclare(tool, {
      type: "function",
      name: "tool_search",
      execution: undefined,
      description: description ?? "Search for more tools. Those found become callable.",
      parameters: parameters ?? QUERY,
      strict: false,
    });
  },
  rewriteItem(item, found) {
    if (item.type !== "tool_search_output" || !isOutput(item)) return undefined;
    const names = found.map((tool) => labelOf(identityOf(tool))).join(", ");
    const output = names ? `These tools are now callable: ${names}` : "No tools were found.";
    return { type: "function_call_output", call_id: item.call_id, output };
  },
};
