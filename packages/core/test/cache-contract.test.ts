import {
  additionalTools,
  assistantMessage,
  classicRequest,
  codexLiteTools,
  codexTools,
  developerMessage,
  execCommand,
  type Fields,
  functionCall,
  functionTool,
  liteRequest,
  namespaceTool,
  outputFor,
  reasoning,
  request,
  response,
  type Tool,
  toolSearchCall,
  toolSearchOutput,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import {
  cachePrefix,
  CachePrefixError,
  compareCachePrefix,
  createGuard,
  findCacheBreak,
  fingerprintOf,
  lineageOf,
} from "../src/index.js";
import { namesIn, said, send } from "./support/request.js";

const spawn = functionCall(
  "spawn_agent",
  { message: "Review it." },
  { namespace: "collaboration", call_id: "call_spawn" },
);
const work = [execCommand("ls"), outputFor(execCommand("ls"))];
const spawned = [...work, spawn, outputFor(spawn, "/root/kid")];
const forked = [
  ...work,
  spawn,
  outputFor(spawn, "aborted"),
  developerMessage("You are a fork."),
  said("Review it."),
];
const [a, b] = [functionTool("a"), functionTool("b")];
const deferred = (name: string, fields?: Fields) =>
  functionTool(name, { defer_loading: true, ...fields });
const group = (...members: Tool[]) => namespaceTool("g", members);
const breakOf = (parent: object, child: object) =>
  findCacheBreak(fingerprintOf(parent), fingerprintOf(child), "fork");

describe("the forks that Codex makes", () => {
  test("a code-mode child with all turns holds, up to the spawn call", () => {
    const [parent, child] = [liteRequest(spawned), liteRequest(forked)];
    expect(compareCachePrefix(parent, child)).toEqual({
      holds: true,
      callId: "call_spawn",
      items: 6,
    });
    expect(cachePrefix(child, { callId: "call_spawn" })).toEqual(
      cachePrefix(parent, { callId: "call_spawn" }),
    );
    expect(breakOf(parent, child)).toBeUndefined();
    expect(breakOf(liteRequest(work), child)).toBeUndefined();
  });

  test("a child with no turns shares nothing, which live traffic does not count as a break", () => {
    const child = liteRequest([], {
      input: [additionalTools(codexLiteTools().slice(0, 2)), said("Review it.")],
    });
    expect(compareCachePrefix(liteRequest(spawned), child)).toMatchObject({
      kind: "tool-removed",
      path: "$.input[0].tools[2]",
    });
    expect(breakOf(liteRequest(spawned), child)).toBeUndefined();
  });

  test("a classic child lacks the spawn's response, which is fine, and a tool, which is not", () => {
    const parent = classicRequest([...work, reasoning("Delegate."), spawn, outputFor(spawn)]);
    const history = [...work, developerMessage("You are a fork."), said("Review it.")];
    expect(compareCachePrefix(parent, classicRequest(history))).toEqual({
      holds: true,
      callId: undefined,
      items: 4,
    });
    expect(breakOf(parent, classicRequest(history))).toBeUndefined();

    const child = classicRequest(history, {
      tools: codexTools().filter(({ name }) => name !== "list_agent_models"),
    });
    const missing = { kind: "tool-removed", path: "$.tools[4]", tool: "list_agent_models" };
    expect(compareCachePrefix(parent, child)).toMatchObject(missing);
    expect(breakOf(parent, child)).toMatchObject(missing);
  });

  test("`codex exec fork` has the prefix and a new key", () => {
    const child = liteRequest([...work, said("Go on.")], { prompt_cache_key: "thread_2" });
    const newKey = { kind: "key", path: "$.prompt_cache_key", lost: 1 };
    expect(compareCachePrefix(liteRequest(work), child)).toMatchObject({
      ...newKey,
      parent: "thread_1",
      child: "thread_2",
    });
    expect(breakOf(liteRequest(work), child)).toEqual(newKey);
  });
});

describe.each([
  ["$", (tools: Tool[]) => request({ tools })],
  ["$.input[0]", (tools: Tool[]) => request({ input: [additionalTools(tools)] })],
])("tools at %s", (root, declare) => {
  test.each<[string, Tool[], Tool[], string, string]>([
    ["a new tool", [a], [a, b], "tool-added", "[1]"],
    ["a missing tool", [a, b], [b], "tool-removed", "[0]"],
    ["another order", [a, b], [b, a], "tool-reordered", "[0]"],
    [
      "another description",
      [a],
      [{ ...a, description: "New." }],
      "tool-changed",
      "[0].description",
    ],
    [
      "another group description",
      [group(a)],
      [{ ...group(a), description: "New." }],
      "tool-changed",
      "[0].description",
    ],
    [
      "a changed member behind a deferred one",
      [group(a)],
      [group(deferred("d"), { ...a, strict: true })],
      "tool-changed",
      "[0].tools[1].strict",
    ],
    [
      "a member that is no longer deferred",
      [group(deferred("d"), deferred("b"))],
      [group(deferred("d"), b)],
      "tool-added",
      "[0].tools[1]",
    ],
    ["a function that is no longer deferred", [deferred("a")], [a], "tool-added", "[0]"],
    [
      "a deferred member that joins the list",
      [group(deferred("d"))],
      [group(), deferred("d")],
      "tool-added",
      "[1]",
    ],
    ["a missing group of deferred members", [group(deferred("d"))], [], "tool-removed", "[0]"],
    [
      "a tool that left the reserved group",
      [namespaceTool("functions", [a, b])],
      [namespaceTool("functions", [a]), b],
      "tool-changed",
      "[1]",
    ],
  ])("break at %s", (_, parent, child, kind, path) => {
    const result = compareCachePrefix(declare(parent), declare(child));
    expect(result).toMatchObject({ holds: false, kind });
    expect(!result.holds && result.path.slice(0, `${root}.tools${path}`.length)).toBe(
      `${root}.tools${path}`,
    );
  });

  test.each<[string, Tool[], Tool[]]>([
    ["other deferred members", [group(deferred("x"), a)], [group(a, deferred("y"))]],
    [
      "other parameters of a deferred function",
      [deferred("d")],
      [deferred("d", { parameters: { type: "object" } })],
    ],
    ["another key order", [{ type: "function", name: "a" }], [{ name: "a", type: "function" }]],
  ])("hold with %s", (_, parent, child) => {
    expect(compareCachePrefix(declare(parent), declare(child)).holds).toBe(true);
  });
});

const finding = (description: string) =>
  toolSearchOutput(toolSearchCall("d"), [group(deferred("d", { description }), a)]);

test.each<[string, Fields, Fields, object]>([
  [
    "a nested field",
    { reasoning: { effort: "low" } },
    { reasoning: { effort: "high" } },
    { kind: "field", path: "$.reasoning.effort", parent: "low", child: "high", lost: 1 },
  ],
  [
    "a field that only the child has",
    {},
    { "x-y": 1 },
    { kind: "field", path: '$["x-y"]', parent: undefined },
  ],
  [
    "the order of a list",
    { stop: ["a", "b"] },
    { stop: ["b", "a"] },
    { kind: "field", path: "$.stop[0]" },
  ],
  ["a missing key", { prompt_cache_key: "k" }, {}, { kind: "key", child: undefined }],
  [
    "a message's text",
    { input: [said("A")] },
    { input: [said("B")] },
    { kind: "input-item", path: "$.input[0].content[0].text" },
  ],
  [
    "a missing item",
    { input: [said("A"), said("B")] },
    { input: [said("A")] },
    { kind: "input-item", path: "$.input[1]", lost: expect.closeTo(0.45, 1) },
  ],
  [
    "a tool that a search found",
    { input: [finding("A")] },
    { input: [finding("B")] },
    { kind: "input-item", path: "$.input[0].tools[0].tools[0].description" },
  ],
])("the contract breaks at %s", (_, parent, child, divergence) => {
  expect(compareCachePrefix(request(parent), request(child))).toMatchObject({
    holds: false,
    ...divergence,
  });
});

test("what the model never reads is ignored", () => {
  const parent = request({
    input: [assistantMessage("Hi.", { id: "msg_1" })],
    stream: true,
    client_metadata: { turn: "1" },
    instructions: null,
  });
  const resent = {
    role: "assistant",
    id: "msg_2",
    content: [{ type: "output_text", text: "Hi." }],
  };
  expect(cachePrefix(request({ input: [resent], store: false }))).toEqual(cachePrefix(parent));
});

test("a spawn call with the same output in both is shared history", () => {
  const result = compareCachePrefix(
    liteRequest([...spawned, said("A")]),
    liteRequest([...spawned, said("B")]),
  );
  expect(result).toMatchObject({
    holds: false,
    callId: undefined,
    path: "$.input[7].content[0].text",
  });
});

test("the prefix ends at the last call with the id", () => {
  const twice = liteRequest([...spawned, spawn]);
  expect(cachePrefix(twice, { callId: "call_spawn" }).input).toHaveLength(8);
  expect(compareCachePrefix(liteRequest(spawned), twice, { callId: "call_spawn" })).toMatchObject({
    holds: false,
    path: "$.input[6]",
  });
});

test.each<[RegExp, () => unknown]>([
  [/The request has no `input`/, () => cachePrefix({ model: "m" })],
  [/The parent request has no `input`/, () => compareCachePrefix({ input: null }, request())],
  [
    /The request has no function call with the call_id "c1"/,
    () => cachePrefix(request(), { callId: "c1" }),
  ],
  [
    /The child request has no function call/,
    () => compareCachePrefix(liteRequest(spawned), liteRequest(), { callId: "call_spawn" }),
  ],
  [
    /differ in `previous_response_id`/,
    () =>
      compareCachePrefix(
        request({ previous_response_id: "resp_1" }),
        request({ previous_response_id: "resp_2" }),
      ),
  ],
])("it is an error if %s", (message, attempt) => {
  expect(attempt).toThrow(CachePrefixError);
  expect(attempt).toThrow(message);
});

test("a fingerprint is plain JSON with the key and no content, and stops growing", () => {
  const of = (length: number) =>
    JSON.stringify(
      fingerprintOf(
        classicRequest(
          Array.from({ length }, () => said("secret")),
          { instructions: "secret" },
        ),
      ),
    );
  expect(JSON.parse(of(1))).toMatchObject({ key: "thread_1" });
  expect(of(1)).not.toMatch(/secret|The exec_command tool/);
  expect(findCacheBreak(JSON.parse(of(1)), fingerprintOf(classicRequest()), "turn")).toMatchObject({
    path: "$.instructions",
  });
  expect(of(6000)).toBe(of(5000));
});

test("a family shares its lineage, whether the spawn call is in a request or a response", () => {
  const parent = lineageOf(liteRequest(spawned).input);
  expect(parent).toEqual({ origin: expect.any(String), spawns: [expect.any(String)] });
  expect(lineageOf(liteRequest(forked).input)).toEqual(parent);
  expect(lineageOf(response([spawn]).output)).toEqual({ origin: undefined, spawns: parent.spawns });
  expect(lineageOf([said("Another thread."), { ...spawn, call_id: "other" }]).spawns).not.toEqual(
    parent.spawns,
  );
  expect(lineageOf("Another thread.").origin).not.toBe(parent.origin);
  expect(lineageOf(null)).toEqual({ origin: undefined, spawns: [] });
});

test("after lowering, forks that differ only in deferred tools keep every other tool, and are told", () => {
  const guard = createGuard({ profile: "functions-only" });
  const [parent, child] = [
    request({ tools: [group(deferred("x"), a), b] }),
    request({ tools: [group(deferred("y"), a), b] }),
  ];
  expect(compareCachePrefix(parent, child).holds).toBe(true);
  const sent = send(guard, child);
  expect(namesIn(sent.request.tools)).toEqual(["g__a", "b", "g__y"]);
  expect(compareCachePrefix(send(guard, parent).request, sent.request)).toMatchObject({
    path: "$.tools[2]",
  });
  expect(sent.findings).toContainEqual(
    expect.objectContaining({
      rule: "undefer-tools",
      message: expect.stringContaining("cached prefix"),
    }),
  );
});

test("a fork that leaves a sibling of the spawn call unanswered keeps the prefix through repair", () => {
  const guard = createGuard({ profile: "functions-only" });
  const call = execCommand("ls");
  const parent = send(guard, liteRequest([call, spawn, outputFor(call), outputFor(spawn)])).request;
  const child = send(guard, liteRequest([call, spawn, outputFor(spawn, "aborted")])).request;
  expect(compareCachePrefix(parent, child, { callId: "call_spawn" }).holds).toBe(true);
});
