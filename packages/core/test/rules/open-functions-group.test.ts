import { customTool, functionCall, functionTool, namespaceTool } from "@callward/fixtures";
import { testToolRule } from "../support/request.js";

const wait = functionTool("wait");
const call = (namespace?: string) => functionCall("wait", {}, { call_id: "c1", namespace });

testToolRule("open-functions-group", {
  changes: {
    "keeps the members' names": [
      [namespaceTool("functions", [customTool("exec"), wait])],
      [customTool("exec"), wait],
    ],
    "follows the history": [{ input: [call("functions")] }, { input: [call()] }],
  },
  leaves: { "other groups": [{ tools: [namespaceTool("clock", [wait])], input: [call("clock")] }] },
});
