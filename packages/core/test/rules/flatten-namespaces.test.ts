import {
  additionalTools,
  customTool,
  functionCall,
  functionTool,
  namespaceTool,
} from "@callward/fixtures";
import { expect } from "vitest";
import { testToolRule } from "../support/request.js";

const record = functionTool("record");
const ledger = namespaceTool("mcp__ledger", [record]);
const flat = (name: unknown = "mcp__ledger__record") => functionTool("record", { name });
const call = (name: string, namespace?: string) =>
  functionCall(name, {}, { call_id: "c1", namespace });
const allowed = (...tools: object[]) => ({ type: "allowed_tools", mode: "auto", tools });

testToolRule("flatten-namespaces", {
  changes: {
    "joins namespace and name": [[ledger], [flat()]],
    "does not double a trailing joint": [[namespaceTool("mcp__ledger__", [record])], [flat()]],
    "makes the name legal": [[namespaceTool("a.b", [record])], [flat("a_b__record")]],
    "keeps the end of a long name": [
      [namespaceTool("n".repeat(80), [record])],
      [flat(expect.stringMatching(/^\w{56}__record$/))],
    ],
    "lets the client's own name win": [
      [ledger, flat()],
      [flat(expect.stringMatching(/^mcp__ledger__record_\w{8}$/)), flat()],
    ],
    "opens a group that has no name": [[namespaceTool("", [record])], [record]],
    "omits an empty group": [[namespaceTool("clock", []), record], [record]],
    "follows a call, declared or not": [
      { input: [call("record", "mcp__ledger")] },
      { input: [call("mcp__ledger__record")] },
    ],
    "takes a call with its name as namespace for the bare tool": [
      { tools: [record], input: [call("record", "record")] },
      { tools: [record], input: [call("record")] },
    ],
    "follows a tool_choice that lacks the namespace": [
      { tools: [ledger], tool_choice: { type: "function", name: "record" } },
      { tools: [flat()], tool_choice: { type: "function", name: "mcp__ledger__record" } },
    ],
    "follows allowed_tools": [
      {
        tools: [ledger],
        tool_choice: allowed({ type: "function", name: "record", namespace: "mcp__ledger" }),
      },
      { tools: [flat()], tool_choice: allowed({ type: "function", name: "mcp__ledger__record" }) },
    ],
  },
  leaves: {
    "the reserved group and its calls": [
      { tools: [namespaceTool("functions", [record])], input: [call("record", "functions")] },
    ],
    "two tools that the client gave one name": [[record, customTool("record")]],
    "the namespace that the API gives a tool that was loaded late": [
      { input: [additionalTools([record]), call("record", "record")] },
    ],
  },
});
