import { functionTool } from "@callward/fixtures";
import { testToolRule } from "../support/request.js";

testToolRule("drop-tool-fields", {
  profile: { dropToolFields: ["external_web_access", "strict"] },
  changes: {
    "removes a member": [
      [{ type: "web_search", external_web_access: true }],
      [{ type: "web_search" }],
    ],
    "removes a function's member even if it is false": [
      [functionTool("a")],
      [functionTool("a", { strict: undefined })],
    ],
    "drops a built-in tool rather than its restriction": [
      [{ type: "web_search", external_web_access: false }],
      [],
    ],
  },
  leaves: {
    "a schema's property of that name": [
      [{ type: "function", name: "a", parameters: { properties: { strict: {} } } }],
    ],
  },
});
