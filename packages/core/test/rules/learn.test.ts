import {
  additionalTools,
  customTool,
  developerMessage,
  functionCall,
  functionTool,
  namespaceTool,
  outputFor,
  request,
  response,
  toolSearchTool,
  userMessage,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { asLessons, send } from "../support/request.js";

const guard = createGuard();
const call = functionCall("read", { path: "a" });
const properties = {
  format: { type: "string", pattern: "^(?!x)", maxLength: 9 },
  url: { type: "string", format: "uri" },
  tags: { type: "array" },
  next: { $ref: "#/$defs/page" },
};
const rich = request({
  temperature: 0.2,
  top_p: 0.9,
  user: "u",
  store: false,
  parallel_tool_calls: true,
  max_output_tokens: 99,
  text: { verbosity: "low" },
  reasoning: { effort: "xhigh", summary: "auto" },
  include: ["reasoning.encrypted_content", "web_search_call.action.sources"],
  client_metadata: { origin: "cli" },
  tool_choice: "auto",
  tools: [
    functionTool("read", {
      strict: false,
      parameters: { type: "object", properties, $defs: { page: {} } },
    }),
    namespaceTool("mcp__wiki", [functionTool("find", { description: "" })]),
    customTool("apply_patch"),
    toolSearchTool(),
    { type: "web_search", search_context_size: "low", filters: { allowed_domains: ["a.test"] } },
    { type: "file_search", vector_store_ids: ["vs_1"] },
  ],
  input: [
    developerMessage("Be brief."),
    { ...userMessage("Go."), phase: "x" },
    additionalTools([functionTool("late")]),
    { type: "web_search_call", action: { query: "q" } },
    call,
    outputFor(call, [{ type: "input_text", text: "ok" }]),
    developerMessage("Stop."),
    { type: "compaction", encrypted_content: "x" },
  ],
});

const error = (message: string, param?: string, code?: string) => ({
  error: { message, param, code },
});
const lessonsOf = (body: unknown, status = 400, sent = rich) =>
  send(guard, sent, { refusal: { status, body } }).lessons;

const GROUPS = { rules: ["flatten-namespaces"] };
const CUSTOM = { rules: ["lower-custom-tools"] };

test.each<[string | object, object]>([
  [error("Invalid", "tools.1.type"), GROUPS],
  [error("Unknown tool.", "tools[1]"), GROUPS],
  [
    "Failed to deserialize: tools[2].type: unknown variant `custom`, expected one of `function`, `web_search`",
    CUSTOM,
  ],
  ["unknown variant `custom`, expected `web_search`", CUSTOM],
  ["Expected one of 'function', 'web_search', got 'custom'", CUSTOM],
  ["Unsupported tool type: namespace", GROUPS],
  ["Custom tools are not supported by this model.", CUSTOM],
  [
    'Unsupported tool type: {"type":"custom","name":"apply_patch"}; tools = [{"type":"namespace"}]',
    CUSTOM,
  ],
  ["'type' of tool must be 'function'", GROUPS],
  [
    "[{'type': 'literal_error', 'loc': ('body', 'tools', 2, 'FunctionTool', 'type'), 'msg': \"Input should be 'function'\"}]",
    CUSTOM,
  ],
  [
    error("No.", "/tools/3/type"),
    { rules: ["lower-tool-search", "hoist-found-tools", "undefer-tools"] },
  ],
  [
    error("Tool 'web_search' is not supported with this model.", "model"),
    { dropTools: ["web_search"] },
  ],
  [
    error("Unknown parameter.", "tools[4].search_context_size"),
    { dropToolFields: ["search_context_size"] },
  ],
  [error("Unknown parameter.", "tools[4].filters"), { dropTools: ["web_search"] }],
  ["Unknown name \"strict\" at 'tools[0]': Cannot find field.", { dropToolFields: ["strict"] }],
  ["Invalid 'tools[1].tools[0].description': empty string.", { rules: ["describe-tools"] }],
  ["6 tools were given, but the maximum is 5.", { maxTools: 5 }],
  [
    error(
      "Invalid 'tools': array too long. Expected an array with maximum length 5, but got an array with length 6 instead.",
      "tools",
    ),
    { maxTools: 5 },
  ],

  [
    error(
      "In context=('properties', 'format'), 'maxLength' is not permitted.",
      "tools[0].parameters",
    ),
    { dropKeywords: ["maxLength"] },
  ],
  [
    "Invalid schema for function 'read': 'uri' is not a valid format.",
    { dropKeywords: ["format"] },
  ],
  [
    error("Not allowed.", "tools[0].parameters.properties.format.pattern"),
    { rules: ["plain-patterns"] },
  ],
  ["Unsupported schema keyword $ref", { rules: ["inline-refs"] }],
  ["array schema missing items", { rules: ["inline-refs", "array-items", "schema-types"] }],
  [
    error("Falsch.", "tools[0].parameters"),
    { rules: ["inline-refs", "array-items", "schema-types"] },
  ],
  [
    {
      error: { code: "invalid_prompt", message: "Invalid Responses API request" },
      metadata: { raw: JSON.stringify([{ path: ["tools", 2], message: "Invalid input" }]) },
    },
    CUSTOM,
  ],
  [
    { success: false, error: { name: "ZodError", issues: [{ path: ["top_p"], message: "No." }] } },
    { dropFields: ["top_p"] },
  ],
  [
    `data:${JSON.stringify(error("Param Incorrect", "The field top_p is not supported."))}\n\n`,
    { dropFields: ["top_p"] },
  ],
  [error("Missing required parameter.", "input[5].status"), { rules: ["complete-items"] }],
  [error("Invalid value.", "input[1].phase"), { dropItemFields: ["phase"] }],

  ['input[2]: unknown input item type: "additional_tools"', { rules: ["hoist-tools"] }],
  ["Cannot determine type of 'item'", { rules: ["hoist-tools"], dropItems: ["web_search_call"] }],
  ['input.3: item type "web_search_call" is not supported', { dropItems: ["web_search_call"] }],
  [error("Unknown parameter: 'input[1].phase'.", "input"), { dropItemFields: ["phase"] }],
  [error("Invalid type: expected a string.", "input[5].output"), { rules: ["string-outputs"] }],
  [error("Invalid", "input[0].role"), { dropRoles: ["developer"] }],
  [
    error("developer is not one of ['system', 'assistant', 'user']", "messages.[0].role"),
    { dropRoles: ["developer"] },
  ],
  ["role must be one of system, user, assistant", { dropRoles: ["developer"] }],
  ["Jinja Exception: System message must be at the beginning.", { rules: ["system-first"] }],

  [{ detail: "Unsupported parameter: temperature" }, { dropFields: ["temperature"] }],
  ["Unrecognized request argument supplied: user", { dropFields: ["user"] }],
  [
    "top_p is not supported with reasoning models, see https://example.test/docs/reasoning",
    { dropFields: ["top_p"] },
  ],
  ["`temperature` and `top_p` cannot both be specified.", { dropFields: ["temperature"] }],
  [error("Unsupported parameter: 'temperature'.", "top_p"), { dropFields: ["top_p"] }],
  [error("Unknown parameter.", "client_metadata.origin"), { dropFields: ["client_metadata"] }],
  [
    error("Unsupported parameter: 'reasoning.summary'.", "reasoning"),
    { dropFields: ["reasoning.summary"] },
  ],
  [
    "ollama does not support parameters: ['reasoning_effort']",
    { dropFields: ["reasoning.effort"] },
  ],
  ['"m" does not support thinking', { dropFields: ["reasoning.effort"] }],
  [error("Unknown field.", "text"), { dropFields: ["text.verbosity"], dropValues: ["text={}"] }],
  ["Unknown field: parallel_tool_calls", { dropValues: ["parallel_tool_calls=true"] }],
  [
    'invalid reasoning value: "xhigh" (must be "high", "medium", "max", or "none")',
    { dropValues: ["reasoning.effort=xhigh"] },
  ],
  [
    {
      detail: [{ loc: ["body", "reasoning", "effort"], msg: "Input should be 'low' or 'medium'" }],
    },
    { dropValues: ["xhigh", "high", "max"].map((effort) => `reasoning.effort=${effort}`) },
  ],
  [
    error("Unsupported value: 'low'. Supported values are: 'medium'.", "text.verbosity"),
    { dropValues: ["text.verbosity=low"] },
  ],
  [error("Invalid", "include[1]"), { dropValues: ["include=web_search_call.action.sources"] }],
  [
    error("'reasoning.encrypted_content' is not supported.", "include"),
    { dropValues: ["include=reasoning.encrypted_content"] },
  ],
  [error("Unknown parameter: 'include'.", "include"), { dropFields: ["include"] }],
  [
    {
      detail: ["user", "top_p"].map((key) => ({
        loc: ["body", key],
        msg: "Extra inputs are not permitted",
      })),
    },
    { dropFields: ["user", "top_p"] },
  ],
  [
    {
      error: {
        message: "Provider returned error",
        metadata: { raw: JSON.stringify(error("No.", "top_p")) },
      },
    },
    { dropFields: ["top_p"] },
  ],
])("%j teaches %j", (body, lesson) => {
  expect(lessonsOf(body)).toEqual([lesson]);
});

describe("nothing is tried after", () => {
  const search = "The tool 'web_search' is not supported.";
  test.each<[string, unknown, number?]>([
    ["a wrong key", search, 401],
    ["a denial", search, 403],
    ["a rate limit", search, 429],
    ["a rate limit that a gateway wrapped", `RateLimitError: rate limit reached. ${search}`, 500],
    ["a policy", error(`Invalid prompt: ${search}`, undefined, "invalid_prompt")],
    ["an unknown model", error(search, undefined, "model_not_found"), 404],
    ["a full context", error(`The prompt is too long. ${search}`, "tools")],
    ["a crash that names a field", error("KeyError: 'temperature'", "temperature"), 500],
    ["a number out of range", error("Expected a value <= 2, but got 5.", "temperature")],
    ["a field that was not sent", error("Unsupported parameter: 'seed'. Try 'top_p'.", "store")],
    ["an empty account", "Your credit balance is too low."],
    ["an outage that names a tool", "The web_search tool is temporarily unavailable.", 500],
    ["a limit on the output", error("Unsupported parameter.", "max_output_tokens")],
    ["a promise not to store", error("Unsupported parameter.", "store")],
    [
      "a word after one that may not go",
      "Unsupported parameter: 'max_output_tokens'. It conflicts with 'top_p'.",
    ],
    ["a store that is gone", error("Vector store 'vs_1' is invalid.", "tools[5].vector_store_ids")],
  ])("%s", (_, body, status) => {
    const sent = send(guard, rich, { refusal: { status: status ?? 400, body } });
    expect(sent.request).toBe(rich);
    expect(sent.lessons).toEqual([]);
  });

  test("a 500, if a hosted tool may have acted", () => {
    const body = "Unsupported tool type: namespace";
    const withMcp = { ...rich, tools: [...rich.tools, { type: "mcp", server_label: "a" }] };
    expect([lessonsOf(body, 500), lessonsOf(body, 500, withMcp)]).toEqual([[GROUPS], []]);
    expect(lessonsOf(body, 400, withMcp)).toEqual([GROUPS]);
  });
});

test("a path is read against the request that the backend got", () => {
  const sent = send(guard, rich, {
    ...asLessons({ dropTools: ["web_search"] }),
    refusal: { status: 400, body: error("No.", "tools[4].type") },
  });
  expect(sent.lessons).toEqual([{ dropTools: ["file_search"] }]);
});

test.each([
  [{ tool_choice: { type: "web_search" } }],
  [{ tool_choice: { type: "allowed_tools", mode: "required", tools: [{ type: "web_search" }] } }],
  [{ tool_choice: "required", tools: [{ type: "web_search" }], input: "Search." }],
])("no lesson, new or old, takes away a forced tool: %j", (fields) => {
  const forced = { ...rich, ...fields };
  expect(lessonsOf("Unsupported tool: 'web_search'", 400, forced)).toEqual([]);
  expect(send(guard, forced, asLessons({ dropTools: ["web_search"] })).request).toBe(forced);
});

test.each([
  [{ rules: { learn: "off" } }, []],
  [{ rules: { learn: "fix", "flatten-namespaces": "off" } }, []],
  [{ rules: { learn: "fix", "flatten-namespaces": "report" } }, ["flatten-namespaces"]],
  [{ rules: { learn: "report" } }, ["learn"]],
  [{ rules: { learn: "fix" }, dryRun: true }, ["learn"]],
] as const)("under %j the request stays", (options, reported) => {
  const sent = send(createGuard(options), rich, { refusal: "Unsupported tool type: namespace" });
  expect(sent.request).toBe(rich);
  expect(sent.lessons).toEqual([]);
  expect(sent.findings.map(({ rule, action }) => `${rule} ${action}`)).toEqual(
    reported.map((rule) => `${rule} reported`),
  );
});

test("a later read restores the names that a lesson changed", () => {
  const { reply } = send(guard, { ...rich, store: true }, asLessons(GROUPS));
  const stored = response([functionCall("mcp__wiki__find")]);
  const first = reply.respond(stored);
  const plain = createGuard({ rules: { "call-name": "off" } });
  const again = plain.reopen({ carry: JSON.parse(JSON.stringify(reply.carry())) }).respond(stored);
  expect(first.output).toMatchObject([{ namespace: "mcp__wiki", name: "find" }]);
  expect(again.output).toEqual(first.output);
});
