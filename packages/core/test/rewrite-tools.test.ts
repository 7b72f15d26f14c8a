import {
  classicRequest,
  codexTools,
  execCommand,
  functionCall,
  functionTool,
  liteRequest,
  replayOf,
  request,
  response,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { rewriteTools } from "../src/index.js";
import { namesIn } from "./support/request.js";

const options = { profile: "functions-only" };

test("rewriteTools lowers a request and gives the way back", () => {
  const { request: lowered, findings, restoreCalls } = rewriteTools(liteRequest(), options);
  expect(namesIn(lowered.tools).slice(0, 3)).toEqual(["exec", "wait", "clock__sleep"]);
  expect(findings).toContainEqual(
    expect.objectContaining({ rule: "lower-custom-tools", tool: "exec" }),
  );
  const { output } = restoreCalls(
    response([functionCall("exec", { input: "text(1)" }), functionCall("clock__sleep")]),
  );
  expect(output).toMatchObject([
    { type: "custom_tool_call", name: "exec", input: "text(1)" },
    { type: "function_call", namespace: "clock", name: "sleep" },
  ]);
});

test("rewriteTools repairs and hides nothing, however often it restores", () => {
  const push = execCommand("git push");
  const body = request({ tools: [functionTool("exec_command")], input: [push] });
  const rewritten = rewriteTools(body, options);
  expect(rewritten.request).toBe(body);
  const repeated = response([push, replayOf(push)]);
  expect(rewritten.restoreCalls(repeated)).toBe(repeated);
  expect(rewritten.restoreCalls(repeated)).toBe(repeated);
});

test("rewriteTools takes a profile of your own", () => {
  const profiles = [{ name: "mine", dropTools: ["web_search"] }];
  const { request: lowered } = rewriteTools(classicRequest(), { profile: "mine", profiles });
  expect(lowered.tools).toEqual(codexTools().slice(0, -1));
});
