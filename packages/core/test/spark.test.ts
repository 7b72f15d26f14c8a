import {
  additionalTools,
  customTool,
  execScript,
  functionCall,
  functionTool,
  liteRequest,
  namespaceTool,
  outputFor,
  request,
  response,
  type Tool,
  toolSearchTool,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../src/index.js";
import { namesIn, send } from "./support/request.js";

const guard = createGuard();
const model = "gpt-5.3-codex-spark";
const [exec, wait, lookup] = [customTool("exec"), functionTool("wait"), functionTool("lookup")];
const declared = [
  namespaceTool("functions", [
    exec,
    functionTool("wait", { defer_loading: true, parameters: undefined }),
    toolSearchTool(),
  ]),
  namespaceTool("docs", [lookup, customTool("draw")]),
  customTool("apply_patch"),
  { type: "image_generation" },
  { type: "web_search" },
];
const accepted = [
  namespaceTool("functions", [exec, wait]),
  { ...lookup, name: "docs__lookup" },
  { type: "web_search" },
];

test.each([
  ["tools", (tools: Tool[]) => request({ model, tools })],
  ["additional_tools", (tools: Tool[]) => request({ model, input: [additionalTools(tools)] })],
])(
  "Spark keeps the reserved group and no other in %s, and reports each dropped tool",
  (_, declare) => {
    const sent = send(guard, declare(declared));
    expect(sent.request).toEqual(declare(accepted));
    const dropped = sent.findings
      .filter(({ rule }) => rule === "drop-tools")
      .map(({ tool }) => tool);
    expect(dropped).toEqual(["tool_search", "docs.draw", "apply_patch", "image_generation"]);
  },
);

test("Spark omits the reserved group if it is left empty", () => {
  const tools = [namespaceTool("functions", [toolSearchTool()]), lookup];
  expect(send(guard, request({ model, tools })).request.tools).toEqual([lookup]);
});

test("a flat name gives way to a member of the reserved group, and both calls come back", () => {
  const tools = [
    namespaceTool("docs", [lookup]),
    namespaceTool("functions", [functionTool("docs__lookup")]),
  ];
  const sent = send(guard, request({ model, tools }));
  const [flat = ""] = namesIn(sent.request.tools);
  const { output } = sent.reply.respond(
    response([functionCall(flat), functionCall("docs__lookup")]),
  );
  expect(output.map(({ namespace, name }) => [namespace, name])).toEqual([
    ["docs", "lookup"],
    [undefined, "docs__lookup"],
  ]);
});

test("Spark gets code mode's history as it is, and no reasoning summary", () => {
  const history = [execScript("ls"), outputFor(execScript("ls"))];
  const sent = send(
    guard,
    liteRequest(history, { model, reasoning: { effort: "low", summary: "auto" } }),
  );
  expect(sent.request.input.slice(-2)).toEqual(history);
  expect(sent.request.reasoning).toEqual({ effort: "low" });
});

test.each([
  "gpt-6.3-astra-codex-spark",
  "openai/gpt-5.3-codex-spark-preview",
  "GPT-5.3-Codex-Spark",
])("%s is a Spark model", (name) => {
  expect(send(guard, request({ model: name, tools: declared })).request.tools).toEqual(accepted);
});

test.each(["gpt-5.3-codex", "spark", undefined])("the model %s is not", (name) => {
  const body = request({ model: name, tools: declared });
  expect(send(guard, body).request).toBe(body);
});

test("Spark adds to the upstream's profile, and the stricter switch wins", () => {
  const sent = send(
    createGuard({ profile: "functions-only" }),
    request({ model, tools: declared, reasoning: { summary: "auto" } }),
  );
  expect(namesIn(sent.request.tools)).toEqual([
    "exec",
    "tool_search",
    "docs__lookup",
    "docs__draw",
    "apply_patch",
    "wait",
  ]);
  expect(sent.request.reasoning).toEqual({});
});
