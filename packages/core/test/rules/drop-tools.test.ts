import {
  additionalTools,
  customTool,
  functionTool,
  namespaceTool,
  toolSearchTool,
} from "@callward/fixtures";
import { said, testToolRule } from "../support/request.js";

const [read, search] = [functionTool("read"), { type: "web_search" }];
const allowed = (...tools: object[]) => ({ type: "allowed_tools", mode: "required", tools });

testToolRule("drop-tools", {
  profile: { dropTools: ["hosted", "custom"] },
  changes: {
    "drops the listed types": [[search, read, customTool("draw"), { type: "tool_search" }], [read]],
    "omits a group left empty": [[namespaceTool("art", [customTool("draw")]), read], [read]],
    "omits an item left empty": [
      { input: [additionalTools([search]), said("Hi.")] },
      { input: [said("Hi.")] },
    ],
    "leaves the choice of a dropped tool to the model": [
      { tools: [read, search], tool_choice: search },
      { tools: [read] },
    ],
    "narrows allowed_tools": [
      { tools: [read, search], tool_choice: allowed(search, { type: "function", name: "read" }) },
      { tools: [read], tool_choice: allowed({ type: "function", name: "read" }) },
    ],
    "never widens allowed_tools": [
      { tools: [read, search], tool_choice: allowed(search) },
      { tools: [read], tool_choice: "none" },
    ],
  },
  leaves: {
    "a search that the client runs": [[toolSearchTool()]],
    "a custom tool in the reserved group": [[namespaceTool("functions", [customTool("exec")])]],
  },
});
