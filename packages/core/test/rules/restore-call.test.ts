import {
  customCall,
  customTool,
  functionCall,
  functionTool,
  namespaceTool,
  parallelCall,
  request,
  response,
  toolSearchTool,
  type Item,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver, expectUntouched, fixes, open } from "../support/reply.js";

const tools = [customTool("patch"), namespaceTool("db", [functionTool("query")]), toolSearchTool()];
const setup = { profile: "functions-only", request: request({ tools }) };
const [patch = "", query = "", search = ""] = (open(setup).request as { tools: Item[] }).tools.map(
  ({ name }) => name,
);

test.each<[string, Item, object]>([
  ["a namespace", functionCall(query), { type: "function_call", namespace: "db", name: "query" }],
  [
    "a custom tool",
    functionCall(patch, { input: "+a" }),
    { type: "custom_tool_call", name: "patch", input: "+a" },
  ],
  [
    "a custom tool given extra arguments",
    functionCall(patch, { input: "+a", why: "b" }),
    { input: "+a" },
  ],
  [
    "a tool search",
    functionCall(search, { query: "q" }),
    { type: "tool_search_call", execution: "client", arguments: { query: "q" } },
  ],
  [
    "a flat name with a prefix",
    functionCall(`functions.${query}`),
    { namespace: "db", name: "query" },
  ],
])("restores %s", (_, call, wanted) => {
  const { output, findings } = deliver([call], setup);
  expect(output).toMatchObject([{ ...wanted, call_id: call.call_id }]);
  expect(fixes(findings)).toEqual(["restore-call"]);
});

test("leaves a call that is already as the client declared it", () => {
  expectUntouched(
    [functionCall("query", {}, { namespace: "db" }), customCall("patch", "+a")],
    setup,
  );
});

test("a response that echoes the tools shows the client's own", () => {
  const { request: sent, reply } = open(setup);
  expect(reply.respond(response([], { tools: (sent as { tools: Item[] }).tools })).tools).toEqual(
    tools,
  );
});

test("restores the names inside a wrapper that stays one", () => {
  const { output } = deliver(
    [parallelCall([functionCall(query), functionCall("undeclared")])],
    setup,
  );
  expect(JSON.parse(String(output[0]?.arguments)).tool_uses).toMatchObject([
    { recipient_name: "db.query" },
    { recipient_name: "functions.undeclared" },
  ]);
});
