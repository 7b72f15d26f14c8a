import {
  additionalTools,
  functionTool,
  namespaceTool,
  request,
  response,
  toolSearchCall,
  toolSearchOutput,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { said, send, testToolRule } from "../support/request.js";

const [a, b, search] = [functionTool("a"), functionTool("b"), { type: "web_search" }];
const newer = functionTool("a", { description: "Newer." });
const hi = said("Hi.");

testToolRule("hoist-tools", {
  changes: {
    "appends the tools and removes the item": [
      { tools: [a], input: [additionalTools([b]), hi] },
      { tools: [a, b], input: [hi] },
    ],
    "keeps a tool's first place and its latest form": [
      { tools: [a, b], input: [additionalTools([newer])] },
      { tools: [newer, b], input: [] },
    ],
    "declares a built-in tool once": [
      { input: [additionalTools([search]), additionalTools([search])] },
      { tools: [search], input: [] },
    ],
    "merges the parts of a group": [
      {
        input: [
          additionalTools([namespaceTool("g", [a])]),
          additionalTools([namespaceTool("g", [b])]),
        ],
      },
      { tools: [namespaceTool("g", [a, b])], input: [] },
    ],
  },
  leaves: {
    "the tools that a search found": [{ input: [toolSearchOutput(toolSearchCall("a"), [a])] }],
  },
});

test("hoist-tools declares the tools again in each request of a chain", () => {
  const guard = createGuard({ rules: { "hoist-tools": "fix" } });
  const { reply } = send(guard, request({ input: [additionalTools([a]), hi] }));
  reply.respond(response([]));
  const next = request({ previous_response_id: "resp_1", input: [additionalTools([b])] });
  expect(send(guard, next, { carry: reply.carry() }).request.tools).toEqual([a, b]);
});
