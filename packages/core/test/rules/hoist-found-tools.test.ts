import {
  additionalTools,
  functionTool,
  type Tool,
  toolSearchCall,
  toolSearchOutput,
} from "@callward/fixtures";
import { testToolRule } from "../support/request.js";

const [a, b] = [functionTool("a"), functionTool("b")];
const finding = (...tools: Tool[]) => toolSearchOutput(toolSearchCall("b"), tools);

testToolRule("hoist-found-tools", {
  changes: {
    "appends what was found": [
      { tools: [a], input: [finding(b)] },
      { tools: [a, b], input: [finding()] },
    ],
    "declares a tool that was found twice once": [
      { input: [finding(b), finding(a, b)] },
      { tools: [b, a], input: [finding(), finding()] },
    ],
  },
  leaves: {
    "an additional_tools item": [{ input: [additionalTools([a])] }],
    "a search with no result": [{ input: [finding()] }],
  },
});
