import {
  assistantMessage,
  customTool,
  functionCall,
  functionTool,
  namespaceTool,
  request,
  response,
  streamEvents,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver, open, stream } from "../support/reply.js";

test("a tool that the backend's search finds is known in that response and the next", () => {
  const tools = [namespaceTool("docs", [functionTool("search")])];
  const found = { type: "tool_search_output", execution: "server", status: "completed", tools };
  const call = functionCall("docs.search");
  const repaired = { namespace: "docs", name: "search" };
  const { output, carry } = deliver([found, call], { request: request() });
  expect(output[1]).toMatchObject(repaired);
  const next = request({ previous_response_id: "resp_1" });
  expect(deliver([call], { request: next, carry }).output).toMatchObject([repaired]);
});

test("a response echoes the tools and the choice that the client sent", () => {
  const declared = { tools: [customTool("run")], tool_choice: { type: "custom", name: "run" } };
  const lowered = open({ profile: "functions-only", request: request(declared) });
  const { tools, tool_choice } = lowered.request;
  expect(tool_choice).not.toEqual(declared.tool_choice);
  expect(lowered.reply.respond(response([], { tools, tool_choice }))).toMatchObject(declared);
});

test("a message that only the terminal event lists is streamed after the others", () => {
  const whole = response([assistantMessage("One."), assistantMessage("Two.")]);
  const sent = streamEvents(whole).filter(({ output_index }) => output_index !== 1);
  const { events } = stream(sent, { profile: "chatgpt" });
  const done = events.filter(({ type }) => type === "response.output_item.done");
  expect(done.map(({ item }) => item)).toMatchObject(whole.output);
});
