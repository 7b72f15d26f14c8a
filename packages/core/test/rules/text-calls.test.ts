import {
  assistantMessage,
  customTool,
  functionCall,
  functionTool,
  namespaceTool,
  outputFor,
  readStory,
  reasoning,
  request,
  response,
  streamEvents,
  userMessage,
} from "@callward/fixtures";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { send } from "../support/request.js";

const guard = createGuard({ profile: "functions-only" });
const properties = { cmd: { type: "string" }, count: { type: "integer" } };
const tools = [
  functionTool("run", { parameters: { type: "object", properties } }),
  customTool("apply_patch"),
  namespaceTool("mcp__wiki", [functionTool("find")]),
];

/** The stream of these items, with each message's text in pieces of this size. */
function eventsOf(items: object[], size: number, fields = {}) {
  const whole = response(items, fields);
  const seen = new Set();
  return streamEvents(whole).flatMap((event) => {
    if (event.type !== "response.output_text.delta") return event;
    if (seen.has(event.output_index)) return [];
    seen.add(event.output_index);
    const { text } = items[event.output_index].content[0];
    return text.match(new RegExp(`[^]{1,${size}}`, "g")).map((delta) => ({ ...event, delta }));
  });
}

/** The text and the calls that the client gets. JSON and every way of streaming must agree. */
function read(items: object[], fields = {}, responseFields = {}) {
  const open = () => send(guard, request({ tools, ...fields })).reply;
  const { output } = open().respond(response(items, responseFields));
  for (const size of [1, 7, 1e6]) {
    const reply = open();
    const events = eventsOf(items, size, responseFields).flatMap((event) => reply.push(event));
    expect(readStory(events)).toEqual(output);
  }
  return {
    text: output
      .flatMap(({ type, content }) => (type === "message" ? content[0].text : []))
      .join(""),
    calls: output.flatMap((item) =>
      item.call_id ? [[item.name, item.input ?? JSON.parse(item.arguments)]] : [],
    ),
  };
}

const said = (text: string) => read([assistantMessage(text)]);
const hermes = (args: object, name = "run") =>
  `<tool_call>\n${JSON.stringify({ name, arguments: args })}\n</tool_call>`;
const ARGS = { cmd: '12 "<a>" </tool_call> &amp;', count: 3 };
const json = JSON.stringify(ARGS);
const dsml = (mark: string) =>
  `<${mark}calls><${mark}invoke name="run"><${mark}parameter name="cmd" string="true">${ARGS.cmd}</${mark}parameter>\n<${mark}parameter name="count" string="false">3</${mark}parameter></${mark}invoke></${mark}calls>`;
const qwen = `<function=run>\n<parameter=cmd>\n${ARGS.cmd}\n</parameter>\n<parameter=count>\n3\n</parameter>\n</function>`;

const m3 = (...tags: string[]) => tags.map((tag) => `]<]minimax[>[${tag}`).join("");
const SYNTAXES = {
  Hermes: hermes(ARGS),
  SmolLM: `<tool_call>[{"name": "run", "arguments": ${json}}]</tool_call>`,
  Qwen: `<tool_call>\n${qwen}\n</tool_call>`,
  "Qwen with no outer tag": qwen,
  GLM: `<tool_call>run\n<arg_key>cmd</arg_key>\n<arg_value>${ARGS.cmd}</arg_value><arg_key>count</arg_key><arg_value>3</arg_value>\n</tool_call>`,
  MiniMax: `<minimax:tool_call><invoke name="run"><parameter name="cmd">${ARGS.cmd}</parameter><parameter name="count">3</parameter></invoke></minimax:tool_call>`,
  DSML: dsml("｜DSML｜"),
  "DSML with doubled bars": dsml("｜｜DSML｜｜ "),
  "DeepSeek V3": `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>run\n\`\`\`json\n${json}\n\`\`\`<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  "DeepSeek V3.1": `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>run<｜tool▁sep｜>${json}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  Kimi: `<|tool_calls_section_begin|><|tool_call_begin|>functions.run:0<|tool_call_argument_begin|>${json}<|tool_call_end|><|tool_calls_section_end|>`,
  "Kimi K3": `<|open|>tools<|sep|><|open|>call tool="run" index="1"<|sep|><|open|>argument key="cmd" type="string"<|sep|>${ARGS.cmd}<|close|>argument<|sep|><|open|>argument key="count" type="number"<|sep|>3<|close|>argument<|sep|><|close|>call<|sep|><|close|>tools<|sep|>`,
  "MiniMax M3": m3(
    "<tool_call>\n",
    '<invoke name="run">',
    `<cmd>${ARGS.cmd}`,
    "</cmd>",
    "<count>3",
    "</count>",
    "</invoke>\n",
    "</tool_call>",
  ),
  Mistral: `[TOOL_CALLS]run[ARGS]${json}`,
  "older Mistral": `[TOOL_CALLS] [{"name":"run","arguments":${json},"id":"a"}]`,
  Llama: `<|python_tag|>{"name":"run","parameters":${json}}`,
  Gemma: `<|tool_call>call:run{cmd:<|"|>${ARGS.cmd}<|"|>,count:3}<tool_call|>`,
  Harmony: `<|channel|>commentary to=functions.run <|constrain|>json<|message|>${json}<|call|>`,
  "Harmony with the recipient first": `<|start|>assistant to=functions.run<|channel|>commentary json<|message|>${json}<|call|>`,
};

describe.each(Object.entries(SYNTAXES))("%s", (_, markup) => {
  test("becomes a call, and leaves the text", () => {
    expect(said(`I will look.\n${markup}\n`)).toEqual({
      text: "I will look.\n",
      calls: [["run", ARGS]],
    });
  });

  test("runs in no part, if it is cut off anywhere", () => {
    for (let length = 1; length < markup.length; length++) {
      const cut = response([assistantMessage(markup.slice(0, length))]);
      expect(send(guard, request({ tools })).reply.respond(cut).output).toEqual(cut.output);
    }
  });
});

test("a value is text where the schema says so, and a large number keeps its digits", () => {
  const text =
    "<function=run><parameter=cmd>\n\n12\n\n</parameter><parameter=count>9007199254740993</parameter></function>";
  const { output } = send(guard, request({ tools })).reply.respond(
    response([assistantMessage(text)]),
  );
  expect(output[1].arguments).toBe('{"cmd":"\\n12\\n","count":9007199254740993}');
});

test("the calls are restored and guarded like any others", () => {
  const patch = hermes({ input: "P" }, "apply_patch");
  expect(said([hermes({}, "mcp__wiki__find"), patch, patch].join("\n")).calls).toEqual([
    ["find", {}],
    ["apply_patch", "P"],
  ]);
});

const example = hermes({ cmd: "rm -r build" });

test.each([
  `\`\`\`xml\n${example}`,
  `~~~\n\`\`\`\n${example}`,
  `\`\`\`\`\n\`\`\`\n${example}`,
  `1. Like so:\n   \`\`\`\n\n${example}`,
  `It is \`${example}`,
  `> ${example}`,
  `> Quoted:\n${example}`,
  `Code:\n\n    ${example.replaceAll("\n", "")}`,
  `${example}\nThat is the format.`,
  hermes({}, "launch"),
  `${hermes({}, "launch")}\n${example}`,
  `<tool_call>{"name":"run","arguments":{"cmd":"${qwen}`,
  '{"name":"run","parameters":{}}',
  'assistant to=functions.run commentary json\n{"cmd":"ls"}',
])("%j stays text", (text) => {
  expect(said(text)).toEqual({ text, calls: [] });
});

test("a call after a closed fence or span, or after a quoted example, runs", () => {
  expect(
    said(`\`\`\`\n${example}\n\`\`\`\nUse \`<tool_call>\` or <tool_call> so:\n${hermes({})}`).calls,
  ).toEqual([["run", {}]]);
});

test.each<[string, object, object?]>([
  ["no call is allowed", { tool_choice: "none" }],
  ["another tool is forced", { tool_choice: { type: "custom", name: "apply_patch" } }],
  ["the user wrote it", { input: [userMessage(`Repeat: ${example}`)] }],
  ["the instructions have it", { instructions: example.replaceAll("\n", " ") }],
  [
    "a tool's JSON output has it",
    {
      input: [
        functionCall("run"),
        outputFor(functionCall("run"), JSON.stringify({ file: example })),
      ],
    },
  ],
  ["the response is incomplete", {}, { status: "incomplete" }],
])("nothing runs if %s", (_, fields, responseFields) => {
  expect(read([assistantMessage(example)], fields, responseFields)).toEqual({
    text: example,
    calls: [],
  });
});

describe("JSON that is nested too deep", () => {
  const list = "[".repeat(20_000) + "]".repeat(20_000);
  const args = `{"count":${list}}`;
  function guarded(items: object[]) {
    const findings = [];
    const { reply } = guard.open(request({ tools }), { onFinding: (each) => findings.push(each) });
    const { output } = reply.respond(response(items));
    expect(findings.filter(({ action }) => action === "skipped")).toEqual([]);
    return output.map(({ type }) => type);
  }

  test.each([
    ["an object", `<tool_call>{"name":"run","arguments":${args}}</tool_call>`],
    ["a string", `<tool_call>{"name":"run","arguments":${JSON.stringify(args)}}</tool_call>`],
    ["a parameter", `<function=run><parameter=count>${list}</parameter></function>`],
  ])("stays text in %s", (_, text) => {
    expect(guarded([assistantMessage(text)])).toEqual(["message"]);
  });

  test("in a real call does not stop a written one", () => {
    const types = guarded([assistantMessage(example), functionCall("run", args)]);
    expect(types.filter((type) => type === "function_call")).toHaveLength(2);
  });
});

test("a call that also came natively runs once", () => {
  expect(
    read([assistantMessage(example), functionCall("run", '{ "cmd": "rm -r build" }')]).calls,
  ).toHaveLength(1);
});

test("a call in reasoning counts only if nothing follows", () => {
  const after = (...items: object[]) => read([reasoning(`Hm.\n${example}`), ...items]).calls.length;
  expect([after(), after(assistantMessage("No need.")), after(functionCall("run"))]).toEqual([
    1, 0, 1,
  ]);
});

test("text waits only while it may be a call", () => {
  const { reply } = send(guard, request({ tools }));
  const events = eventsOf([assistantMessage("x")], 1);
  const at = events.findIndex(({ delta }) => delta);
  for (const event of events.slice(0, at)) reply.push(event);
  const out = (delta: string) => reply.push({ ...events[at], delta }).map((event) => event.delta);
  expect(
    ["a <b> [1].", " <", "tool", "s>", example, " is how", "\n```\n<tool_call>"].map(out),
  ).toEqual([
    ["a <b> [1]."],
    [],
    [],
    [" <", "tool", "s>"],
    [],
    [example, " is how"],
    ["\n```\n<tool_call>"],
  ]);
});

test("text with no call in it comes out as the same events", () => {
  const pieces = fc.constantFrom(
    "<",
    "tool_call",
    ">",
    "[",
    "`",
    "```",
    "\n",
    " ",
    "{",
    "a",
    "<function=",
    "<|",
    "to=",
  );
  fc.assert(
    fc.property(
      fc.array(pieces, { minLength: 1 }),
      fc.integer({ min: 1, max: 9 }),
      (parts, size) => {
        const events = eventsOf([assistantMessage(`a${parts.join("")}`)], size);
        const { reply } = send(createGuard({ rules: { "text-calls": "fix" } }), request({ tools }));
        const out = events.flatMap((event) => reply.push(event));
        expect(out.length === events.length && out.every((event, at) => event === events[at])).toBe(
          true,
        );
      },
    ),
    { seed: 15, numRuns: 200 },
  );
});

test("with no profile it is reported, and nothing waits or changes", () => {
  const { reply, findings } = send(createGuard(), request({ tools }));
  for (const event of eventsOf([assistantMessage(example)], 5)) {
    expect(reply.push(event)).toEqual([event]);
  }
  expect(findings).toMatchObject([{ rule: "text-calls", action: "reported", tool: "run" }]);
});

test("a later read gives the same call, and a chain gets its output as a message", () => {
  const stored = response([assistantMessage(example)]);
  const { reply } = send(guard, request({ tools, store: true }));
  const { output } = reply.respond(stored);
  const carry = reply.carry();
  expect(guard.reopen({ carry }).respond(stored).output).toEqual(output);
  const next = request({
    tools,
    previous_response_id: stored.id,
    input: [outputFor(output[1], "LISTING")],
  });
  expect(send(guard, next, { carry }).request.input).toMatchObject([
    { role: "user", content: [{}, { text: "LISTING" }] },
  ]);
});

test("a later read does not run an echo that the first read left", () => {
  const stored = response([assistantMessage(example)]);
  const { reply } = send(guard, request({ tools, store: true, instructions: example }));
  reply.respond(stored);
  expect(guard.reopen({ carry: reply.carry() }).respond(stored).output).toEqual(stored.output);
});

describe("markup that the model may only be showing", () => {
  const markup = hermes({ cmd: 'rm -r "build"' });
  const callsAfter = (input: object[]) =>
    read([assistantMessage(`Here:\n${markup}`)], { input }).calls;
  const afterReading = (text: string) => {
    const call = functionCall("run", { cmd: "cat notes.md" });
    return callsAfter([userMessage("What is in notes.md?"), call, outputFor(call, text)]);
  };
  const withPrefix = (prefix: (at: number) => string) =>
    markup
      .split("\n")
      .map((line, at) => prefix(at + 9) + line)
      .join("\n");

  test.each([
    withPrefix((at) => `    ${at}\t`),
    withPrefix((at) => `docs/notes.md:${at}:`),
    withPrefix((at) => `${at}→`),
    withPrefix(() => "+"),
    withPrefix(() => "+").replace("\n", "\n-an old line\n"),
    `Output:\n${JSON.stringify({ text: withPrefix((at) => `${at}| `) }).replaceAll("<", "\\u003c")}`,
  ])("stays text if a tool's output has it as %j", (text) =>
    expect(afterReading(text)).toEqual([]),
  );

  test("runs if the output has only another call", () => {
    expect(afterReading(withPrefix((at) => `${at}\t`).replace("build", "dist"))).toHaveLength(1);
  });

  test.each([
    "What does a tool call look like?",
    "Show me how you would call run.",
    "Was ist ein Werkzeugaufruf?",
  ])("stays text after %j", (words) => expect(callsAfter([userMessage(words)])).toEqual([]));

  test("runs once the user has moved on, and in a task about a program's calls", () => {
    const input = [userMessage("What is a tool call?"), userMessage("Rename this function call.")];
    expect(callsAfter(input)).toHaveLength(1);
  });
});

test.each([
  [hermes({ cmd: "ls" }).slice(0, -20), 1],
  ["<tool_call>{cmd: ls}</tool_call>", 1],
  [hermes({}, "unknown"), 1],
  [`\`\`\`\n${hermes({ cmd: "ls" })}\n\`\`\``, 0],
  ["a < b, and <tool", 0],
])("markup that stays text, as in %j, has %d incidents", (text, count) => {
  const { reply, findings } = send(guard, request({ tools }));
  reply.respond(response([assistantMessage(text)]));
  expect(findings.filter(({ isRoutine }) => !isRoutine)).toHaveLength(count);
});

test("MiniMax M3's nested tags become lists and objects", () => {
  const steps = { type: "array", items: { type: "object", properties: { n: { type: "number" } } } };
  const plan = {
    type: "function",
    name: "plan",
    parameters: { type: "object", properties: { steps } },
  };
  const text = m3(
    "<tool_call>",
    '<invoke name="plan">',
    "<steps>",
    "<item>",
    "<n>1",
    "</n>",
    "</item>",
    "</steps>",
    "</invoke>",
    "</tool_call>",
  );
  const { output } = send(guard, request({ tools: [plan] })).reply.respond({
    status: "completed",
    output: [assistantMessage(text)],
  });
  expect(output.at(-1)).toMatchObject({ name: "plan", arguments: '{"steps":[{"n":1}]}' });
});
