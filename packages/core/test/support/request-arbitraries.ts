import {
  additionalTools,
  assistantMessage,
  customCall,
  customTool,
  functionCall,
  functionTool,
  type Item,
  namespaceTool,
  outputFor,
  reasoning,
  type Tool,
  toolSearchCall,
  toolSearchOutput,
  toolSearchTool,
  userMessage,
} from "@callward/fixtures";
import fc from "fast-check";

const long = "x".repeat(70);
// Few words, chosen so that flat names clash with each other and with declared ones.
const name = fc.constantFrom(
  "a",
  "b",
  "a__b",
  "b__a",
  "a.b",
  "a_b",
  "tool_search",
  "é",
  `${long}1`,
  `1${long}`,
);
const namespace = fc.constantFrom("functions", "g", "a__", "a__b", "g.h", long);

const parameters = fc.constantFrom<unknown>(
  undefined,
  { type: "object" },
  { type: "object", properties: { text: { type: "string", pattern: "^a" } } },
  {
    oneOf: [{ properties: { a: { $ref: "#/$defs/A" } } }, { required: ["b"] }],
    $defs: { A: { items: { $ref: "#" } } },
  },
);

const member = fc.oneof(
  {
    weight: 3,
    arbitrary: fc
      .tuple(name, parameters, fc.constantFrom(undefined, undefined, true))
      .map(([each, schema, defer_loading]) =>
        functionTool(each, { parameters: schema, defer_loading }),
      ),
  },
  { weight: 1, arbitrary: name.map((each) => customTool(each)) },
);
const builtIn = fc.constantFrom<Tool>(
  toolSearchTool(),
  { type: "web_search" },
  { type: "image_generation" },
);

/** A tool, and the namespace that it is declared in. */
export type Placed = { tool: Tool; namespace: string | undefined };

const identityOf = (placed: Placed): string =>
  JSON.stringify([
    placed.tool.type,
    placed.tool.name,
    placed.namespace === "functions" ? null : placed.namespace,
  ]);

/** Distinct tools. */
export const placedTools = fc.uniqueArray<Placed, string>(
  fc.oneof(
    {
      weight: 5,
      arbitrary: fc.record({
        tool: member,
        namespace: fc.option(namespace, { nil: undefined, freq: 3 }),
      }),
    },
    { weight: 1, arbitrary: builtIn.map((tool) => ({ tool, namespace: undefined })) },
  ),
  { selector: identityOf, maxLength: 10 },
);

export function declare(placed: readonly Placed[]): Tool[] {
  const groups = new Set(placed.flatMap((each) => each.namespace ?? []));
  const within = (group?: string) =>
    placed.filter((each) => each.namespace === group).map(({ tool }) => tool);
  return [...[...groups].map((group) => namespaceTool(group, within(group))), ...within(undefined)];
}

/** A call to a tool that the client runs, as Codex writes it. */
export function callTo(placed: Placed, text: string, call_id: string): Item[] {
  const { type, name: called = "" } = placed.tool;
  const fields = { call_id, namespace: placed.namespace };
  if (type === "function") return [functionCall(called, { text }, fields)];
  if (type === "custom") return [customCall(called, text, fields)];
  return type === "tool_search" ? [toolSearchCall(text, { call_id })] : [];
}

const STEPS = ["call", "unanswered", "orphan", "talk", "declare", "find"] as const;

/** A request's tools, and turns that each end where a client could send a request. */
export const conversation = fc
  .record({
    tools: placedTools,
    first: fc.nat(10),
    steps: fc.array(fc.tuple(fc.constantFrom(...STEPS), fc.nat(9), fc.string()), { maxLength: 8 }),
  })
  .map(({ tools, first, steps }) => {
    const later = tools.slice(first);
    const turns = steps.map(([step, pick, text], at): Item[] => {
      const placed = tools[pick % tools.length];
      const calls = placed ? callTo(placed, text, `call_${at}`) : [];
      const search = toolSearchCall(text, { call_id: `search_${at}` });
      switch (step) {
        case "call":
          return calls.flatMap((call) => [
            reasoning(text, { content: null }),
            call,
            outputFor(call, text),
          ]);
        case "unanswered":
          return [...calls, userMessage(text)];
        case "orphan":
          return calls.map((call) => outputFor(call, text));
        case "talk":
          return [
            { type: "web_search_call", action: { query: text } },
            assistantMessage(text),
            { type: "agent_message", content: text },
          ];
        case "declare":
          return [additionalTools(declare(later.splice(0, 2)))];
        case "find":
          return [search, toolSearchOutput(search, declare(later.splice(0, 2)))];
      }
    });
    return { tools: declare(tools.slice(0, first)), turns };
  });

const TYPES = [
  "function",
  "custom",
  "namespace",
  "tool_search",
  "allowed_tools",
  "additional_tools",
  "message",
  "agent_message",
  "reasoning",
  "item_reference",
  "function_call",
  "function_call_output",
  "custom_tool_call",
  "custom_tool_call_output",
  "tool_search_call",
  "tool_search_output",
  "shell_call",
  "computer_call",
];
const MEMBERS = [
  "tools",
  "parameters",
  "properties",
  "required",
  "oneOf",
  "allOf",
  "$ref",
  "$defs",
  "format",
  "definition",
  "syntax",
  "description",
  "defer_loading",
  "arguments",
  "input",
  "output",
  "content",
  "summary",
  "encrypted_content",
  "toString",
  "__proto__",
];

/** JSON with the API's words in it, and any value in any place. */
const { entry, value } = fc.letrec<{ entry: object; value: unknown }>((tie) => {
  const word = (...words: string[]) =>
    fc.oneof(
      { weight: 5, arbitrary: fc.constantFrom(...words) },
      { weight: 1, arbitrary: fc.jsonValue({ maxDepth: 1 }) },
    );
  const known = fc.record(
    {
      type: word(...TYPES),
      name: word("a", "a.b", "functions", ""),
      namespace: word("a", "functions"),
      id: word("fc_1", "ctc_1", long),
      call_id: word("c1", "", long),
      role: word("user", "assistant"),
      execution: word("client"),
    },
    { requiredKeys: ["type"] },
  );
  const others = fc.dictionary(fc.constantFrom(...MEMBERS), tie("value"), { maxKeys: 4 });
  return {
    entry: fc.tuple(known, others).map(([head, rest]) => ({ ...head, ...rest })),
    value: fc.oneof(
      { maxDepth: 3 },
      word("#", "#/$defs/a", "{}"),
      tie("entry"),
      fc.array(tie("entry"), { maxLength: 3 }),
    ),
  };
});
const list = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.array(
      fc.oneof({ weight: 9, arbitrary: entry }, { weight: 1, arbitrary: value }),
      { maxLength: 6 },
    ),
  },
  { weight: 1, arbitrary: value },
);

export const garbledRequest = fc
  .record({ tools: list, input: list, tool_choice: value, reasoning: value }, { requiredKeys: [] })
  .map((body): object => JSON.parse(JSON.stringify(body)));
