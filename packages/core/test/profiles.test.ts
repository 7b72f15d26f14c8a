import {
  applyPatch,
  classicRequest,
  codexTools,
  execCommand,
  execScript,
  functionCall,
  functionTool,
  liteRequest,
  namespaceTool,
  outputFor,
  reasoning,
  request,
  response,
  toolSearchCall,
  toolSearchOutput,
  toolSearchTool,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { createGuard, parseJson, printJson } from "../src/index.js";
import { everyTool, namesIn, said, send } from "./support/request.js";

const { profiles } = createGuard();
const ledger = namespaceTool("mcp__ledger", [functionTool("record")]);
const record = functionCall("record", { line: "a" }, { namespace: "mcp__ledger" });

describe.each(profiles.map(({ name }) => name))("the profile %s", (profile) => {
  const guard = createGuard({ profile });

  test("passes plain functions and a sound history on untouched", () => {
    const call = functionCall("read");
    const body = request({
      tools: [functionTool("read")],
      tool_choice: "auto",
      input: [said("Go."), call, outputFor(call)],
    });
    const sent = send(guard, body);
    expect(sent.request).toBe(body);
    expect(sent.findings).toEqual([]);
  });

  test.each([
    [
      "classic",
      classicRequest([record, outputFor(record)], { tools: [...codexTools(), ledger] }),
      [execCommand("ls"), record],
    ],
    [
      "code mode",
      liteRequest(),
      [
        execScript("ls", { namespace: undefined }),
        functionCall("sleep", {}, { namespace: "clock" }),
      ],
    ],
  ])("lets the model call Codex's %s tools", (_, body, calls) => {
    const { request: sent, reply } = send(guard, body);
    const issued = send(guard, { ...body, input: [...body.input, ...calls] }).request.input.slice(
      sent.input.length,
      sent.input.length + calls.length,
    );
    expect(namesIn(everyTool(sent))).toEqual(
      expect.arrayContaining(issued.map(({ name }) => name)),
    );
    expect(reply.respond(response(issued)).output).toMatchObject(calls);
  });

  test("explains each change without quoting the traffic, and makes none in a dry run", () => {
    const patch = applyPatch("secret.txt", "secret", { call_id: "call_secret" });
    const body = classicRequest(
      [patch, outputFor(record, "secret"), reasoning("secret", { content: null })],
      { tools: [...codexTools(), ledger] },
    );
    const sent = send(guard, body);
    expect(sent.findings.length > 0).toBe(sent.request !== body);
    expect(JSON.stringify(sent.findings)).not.toContain("secret");
    const rehearsed = send(createGuard({ profile, dryRun: true }), body);
    // A named dialect is translated to all the same.
    expect(rehearsed.request === body).toBe(guard.profile.dialect === undefined);
  });

  test("names only rules that exist", () => {
    const fixing = guard.rules().flatMap(({ id, mode }) => (mode === "fix" ? [id] : []));
    expect(fixing).toEqual(expect.arrayContaining([...(guard.profile.rules ?? [])]));
  });
});

test("only the profiles of HTTP-only backends turn WebSocket away", () => {
  const httpOnly = profiles
    .map(({ name }) => name)
    .filter((profile) => !createGuard({ profile }).allowsWebSocket);
  expect(httpOnly).toEqual([
    "anthropic",
    "functions-only",
    "chat-completions",
    "llama.cpp",
    "lmstudio",
    "ollama",
    "vllm",
    "sglang",
    "litellm",
    "deepseek",
  ]);
});

describe("LiteLLM drops a search that the client runs", () => {
  const guard = createGuard({ profile: "litellm" });
  const deferred = functionTool("record", { defer_loading: true });

  test("so it gets a function, and what was found as callable tools", () => {
    const search = toolSearchCall("ledger");
    const input = [said("Go."), search, toolSearchOutput(search, [deferred])];
    const { tools } = send(guard, request({ tools: [toolSearchTool()], input })).request;
    expect(tools).toEqual([
      expect.objectContaining({ type: "function", name: "tool_search" }),
      functionTool("record"),
    ]);
  });

  test("a hosted search and its deferred tools stay", () => {
    const body = request({ tools: [{ type: "tool_search" }, deferred] });
    expect(send(guard, body).request).toBe(body);
  });
});

test("an unknown profile is an error that lists the known ones", () => {
  expect(() => createGuard({ profile: "olama" })).toThrow(/"olama".*functions-only.*ollama/);
});

test("a profile adds to those that it extends, even in a circle, and has the last word on WebSocket", () => {
  const guard = createGuard({
    profile: "mine",
    profiles: [
      { name: "mine", extends: ["base"], websocket: true, dropFields: ["store"] },
      { name: "base", extends: ["Ollama", "mine"], dropFields: ["stream"] },
    ],
  });
  const sent = send(guard, request({ store: false, stream: true, tools: [ledger] })).request;
  expect(sent).toEqual(
    request({ tools: [functionTool("record", { name: "mcp__ledger__record" })] }),
  );
  expect(guard.allowsWebSocket).toBe(true);
});

test("a profile with models applies to those models only", () => {
  const guard = createGuard({
    profiles: [{ name: "small", models: ["qwen*"], dropFields: ["store"], websocket: false }],
  });
  const storeFor = (model: string) => send(guard, request({ model, store: false })).request.store;
  expect([storeFor("qwen3:8b"), storeFor("gpt-5.5")]).toEqual([undefined, false]);
  expect(guard.allowsWebSocket).toBe(true);
});

test("lowering keeps the text of every number that it did not edit", () => {
  const text = String.raw`{"temperature":1.0,"seed":9007199254740993,"tools":[{"type":"namespace","name":"g","tools":[
    {"type":"function","name":"f","parameters":{"properties":{"n":{"$ref":"#/$defs/N"}},"$defs":{"N":{"maximum":9007199254740995,"default":2.0}}}}]}],
    "input":[{"type":"tool_search_call","call_id":"s1","execution":"client","arguments":{"limit":3.0}},{"type":"web_search_call","action":{"page":9007199254740997}}]}`;
  const printed = printJson(
    send(createGuard({ profile: "functions-only" }), parseJson(text) as object).request,
  );
  expect(printed).toContain('"name":"g__f"');
  expect(printed.match(/\d{16}|\d\.0/g)).toEqual([
    "1.0",
    "9007199254740993",
    "9007199254740995",
    "2.0",
    "3.0",
    "9007199254740997",
  ]);
});
