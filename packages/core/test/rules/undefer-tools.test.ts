import { additionalTools, codexTools, functionTool, namespaceTool } from "@callward/fixtures";
import { testToolRule } from "../support/request.js";

const deferred = (name: string) => functionTool(name, { defer_loading: true });
const [a, b] = [functionTool("a"), functionTool("b")];

testToolRule("undefer-tools", {
  changes: {
    "loads a deferred tool, behind the others": [
      [deferred("a"), b],
      [b, a],
    ],
    "does so inside a group": [
      [namespaceTool("g", [deferred("a"), b])],
      [namespaceTool("g", [b, a])],
    ],
    "loads a deferred group": [
      [namespaceTool("g", [a], { defer_loading: true }), b],
      [b, namespaceTool("g", [a])],
    ],
    "does not move a tool that was never deferred": [
      [functionTool("a", { defer_loading: false }), b],
      [a, b],
    ],
    "works in an item": [
      { input: [additionalTools([deferred("a")])] },
      { input: [additionalTools([a])] },
    ],
  },
  leaves: { "loaded tools": [codexTools()] },
});
