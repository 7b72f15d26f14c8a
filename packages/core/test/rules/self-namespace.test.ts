import {
  additionalTools,
  execexecLoop,
  functionCall,
  functionTool,
  namespaceTool,
  request,
  response,
  streamEvents,
  type StreamEvent,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import {
  deliver,
  DONE,
  expectUntouched,
  fixes,
  onlyStreamRules,
  stream,
} from "../support/reply.js";

const call = functionCall("look", {}, { namespace: "look" });
const look = functionTool("look");

test.each([
  ["a plain tool", request({ tools: [look] })],
  [
    "a member of the functions group",
    request({ input: [additionalTools([namespaceTool("functions", [look])])] }),
  ],
])("removes it for %s", (_, declaring) => {
  const { output, findings } = deliver([call], { request: declaring });
  expect(output).toMatchObject([{ name: "look", call_id: call.call_id }]);
  expect(output[0]).not.toHaveProperty("namespace");
  expect(fixes(findings)).toEqual(["self-namespace"]);
});

test.each([
  ["a declared pair", request({ tools: [look, namespaceTool("look", [look])] })],
  ["a deferred tool", request({ tools: [functionTool("look", { defer_loading: true })] })],
  ["an ungrouped tool in additional_tools", request({ input: [additionalTools([look])] })],
  ["an undeclared tool", request()],
])("leaves it for %s", (_, declaring) => expectUntouched([call], { request: declaring }));

const scenario = execexecLoop();
const sent = streamEvents(scenario.output);
const running = (status: string) =>
  response(
    scenario.output.map((item) => ({ ...item, status })),
    { status: "in_progress" },
  );

test.each<[string, StreamEvent[]]>([
  ["an added event that is never done", sent.slice(0, 3)],
  ["a lone done event", sent.filter(({ type }) => type === DONE)],
  ["a lone terminal event", sent.slice(-1)],
  [
    "a payload event",
    sent.map((event) => (event.item_id ? { ...event, name: "exec", namespace: "exec" } : event)),
  ],
  [
    "a running response",
    [{ type: "response.in_progress", response: running("completed") }, ...sent.slice(2)],
  ],
  [
    "a running response's unfinished call",
    [{ type: "response.created", response: running("in_progress") }],
  ],
])("removes it from %s", (_, events) => {
  const got = stream(events, { ...onlyStreamRules(), request: scenario.request });
  expect(got.events).toHaveLength(events.length);
  expect(JSON.stringify(got.events)).not.toContain('"namespace"');
  expect(fixes(got.findings)).toEqual(["self-namespace"]);
});
