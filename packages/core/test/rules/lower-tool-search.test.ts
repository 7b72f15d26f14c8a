import {
  functionCall,
  functionTool,
  namespaceTool,
  outputFor,
  toolSearchCall,
  toolSearchOutput,
  toolSearchTool,
} from "@callward/fixtures";
import { testToolRule } from "../support/request.js";

const search = toolSearchCall("ledger", { call_id: "s1" });
const lowered = functionTool("tool_search", {
  description: "Finds more tools.",
  parameters: toolSearchTool().parameters,
});
const asFunction = functionCall("tool_search", { query: "ledger" }, { call_id: "s1" });
const found = [namespaceTool("mcp__ledger", [functionTool("record")])];

testToolRule("lower-tool-search", {
  changes: {
    "declares a function": [[toolSearchTool()], [lowered]],
    "rewrites a search and what it found": [
      { input: [search, toolSearchOutput(search, found)] },
      {
        input: [
          asFunction,
          outputFor(asFunction, "These tools are now callable: mcp__ledger.record"),
        ],
      },
    ],
    "says that nothing was found": [
      { input: [search, toolSearchOutput(search, [])] },
      { input: [asFunction, outputFor(asFunction, "No tools were found.")] },
    ],
    "follows tool_choice": [
      { tools: [toolSearchTool()], tool_choice: { type: "tool_search" } },
      { tools: [lowered], tool_choice: { type: "function", name: "tool_search" } },
    ],
  },
  leaves: {
    "a search that the server runs": [
      {
        tools: [{ type: "tool_search" }],
        input: [
          toolSearchCall("ledger", { execution: "server" }),
          toolSearchOutput(search, found, { execution: "server" }),
        ],
      },
    ],
  },
});
