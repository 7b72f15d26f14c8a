import {
  codexLiteTools,
  codexTools,
  customTool,
  functionTool,
  namespaceTool,
} from "@callward/fixtures";
import { testToolRule } from "../support/request.js";

const [a, b] = [functionTool("a"), functionTool("b")];

testToolRule("describe-tools", {
  changes: {
    "describes a group once": [
      [namespaceTool("g", [a, b], { description: "" })],
      [namespaceTool("g", [a, b], { description: "g" })],
    ],
    "describes a tool": [
      [customTool("c", { description: undefined })],
      [customTool("c", { description: "c" })],
    ],
  },
  leaves: { "described and built-in tools": [[...codexTools(), ...codexLiteTools()]] },
});
