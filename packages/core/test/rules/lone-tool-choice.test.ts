import { additionalTools, functionTool, request, response } from "@callward/fixtures";
import { createGuard } from "../../src/index.js";
import { testRequestRule } from "../support/request.js";

const declarations = [additionalTools([functionTool("a")])];
const { reply } = createGuard().open(request({ input: declarations }));
reply.respond(response([]));

testRequestRule("lone-tool-choice", {
  profile: { dropTools: ["hosted"] },
  changes: {
    "removes it": [{ tool_choice: "auto" }, {}],
    "removes it once the last tool is dropped": [
      { tool_choice: "required", tools: [{ type: "web_search" }] },
      { tools: [] },
    ],
  },
  leaves: {
    "a request with tools": [{ tool_choice: "auto", tools: [functionTool("a")] }],
    "tools in an item": [{ tool_choice: "auto", input: declarations }],
    "tools from earlier in the chain": [
      { tool_choice: "auto", previous_response_id: "resp_1" },
      { carry: reply.carry() },
    ],
    "a stored prompt": [{ tool_choice: "required", prompt: { id: "pmpt_1" } }],
  },
});
