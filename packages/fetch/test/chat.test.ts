// The chat dialect through the whole pipeline, against a backend that is a function.
import {
  customTool,
  fromSse,
  functionTool,
  namespaceTool,
  readStory,
  request,
} from "@callward/fixtures";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { guardedFetch } from "../src/index.js";
import { post } from "./support.js";

const BASE = "http://127.0.0.1:1/v1";
const CHAT = { profile: "chat-completions" };
const LEARNING = { rules: { learn: "fix" } } as const;

const frame = (delta: object, finish_reason?: string) =>
  `data: ${JSON.stringify({ created: 1, choices: [{ delta, finish_reason }] })}\n\n`;
const calling = (name: string, args: string, index = 0) =>
  frame({ tool_calls: [{ index, id: `c${index}`, function: { name, arguments: args } }] });
const DONE = "data: [DONE]\n\n";
const HELLO = frame({ content: "Hello." }, "stop") + DONE;
const error = (status: number, body: unknown) =>
  new Response(typeof body === "string" ? body : JSON.stringify(body), { status });

function rig(
  options: object,
  answer: (body, path: string) => string | Response | ReadableStream = () => HELLO,
) {
  const seen = [];
  const records = [];
  const send = guardedFetch({
    ...options,
    onTurn: (record) => records.push(record),
    async fetch(url, init) {
      const got = {
        path: (url as string).slice(BASE.length),
        body: JSON.parse(init.body),
        text: init.body,
      };
      seen.push(got);
      const given = answer(got.body, got.path);
      return given instanceof Response ? given : new Response(given);
    },
  });
  const ask = (fields = {}) => post(send, BASE, request({ stream: true, ...fields }));
  return {
    seen,
    records,
    send,
    ask,
    events: async (fields = {}) => fromSse(await (await ask(fields)).text()),
  };
}

const streamOf = (parts: Uint8Array[]) =>
  new ReadableStream({
    pull: (controller) =>
      parts.length > 0 ? controller.enqueue(parts.shift()) : controller.close(),
  });

test.each([false, true])("Codex's tools go there and back, with dryRun %s", async (dryRun) => {
  const tools = [
    namespaceTool("mcp__wiki", [functionTool("find")]),
    customTool("apply_patch"),
    functionTool("exec_command"),
  ];
  const push = '{"cmd":"git push"}';
  const { events, seen } = rig({ ...CHAT, dryRun }, () =>
    [
      calling("mcp__wiki__find", "{}"),
      calling("apply_patch", '{"input":"x"}', 1),
      calling("exec_command", push, 2),
      calling("exec_command", push, 3),
      DONE,
    ].join(""),
  );
  const items = readStory(await events({ tools }));
  expect(seen.map(({ path }) => path)).toEqual(["/chat/completions"]);
  expect(items.slice(0, 2)).toMatchObject([
    { namespace: "mcp__wiki", name: "find" },
    { type: "custom_tool_call", input: "x" },
  ]);
  expect(items).toHaveLength(dryRun ? 4 : 3);
});

test("any split of the bytes gives the same events", async () => {
  vi.spyOn(crypto, "randomUUID").mockReturnValue("a-b-c-d-e");
  onTestFinished(() => void vi.restoreAllMocks());
  const text = `\uFEFF: wait\r\n\r\n${frame({ content: "<think>é" })}${frame({ content: "</think>café ☕" })}${calling("f", '{"a":"🙂"}')}${DONE}`;
  const bytes = new TextEncoder().encode(text);
  const whole = await rig(CHAT, () => text).events();
  expect(readStory(whole)).toHaveLength(3);
  await fc.assert(
    fc.asyncProperty(fc.uniqueArray(fc.nat(bytes.length), { maxLength: 40 }), async (cuts) => {
      const ends = [...cuts.sort((a, b) => a - b), bytes.length];
      const parts = ends.map((end, at) => bytes.slice(ends[at - 1] ?? 0, end));
      expect(await rig(CHAT, () => streamOf(parts)).events()).toEqual(whole);
    }),
    { seed: 14, numRuns: 100 },
  );
});

test("the client gets the form that it asked for", async () => {
  const whole = await rig(CHAT).ask({ stream: false });
  expect([whole.headers.get("content-type"), (await whole.json()).status]).toEqual([
    "application/json",
    "completed",
  ]);
  const streamed = await rig(CHAT, () =>
    JSON.stringify({ choices: [{ message: { content: "Hi." } }] }),
  ).ask();
  expect(streamed.headers.get("content-type")).toBe("text/event-stream");
  expect(readStory(fromSse(await streamed.text()))).toHaveLength(1);
});

test("an answer that was cut is no success, and gives no call", async () => {
  const { events, records } = rig(CHAT, () => calling("f", "{}"));
  expect((await events()).map(({ type }) => type)).toEqual(["response.created"]);
  expect(records[0].outcome).toBe("cut");
  expect(await (await rig(CHAT, () => '{"choices":[').ask({ stream: false })).json()).toMatchObject(
    { status: "failed", output: [] },
  );
});

test.each([
  ["event", calling("f", `"${"x".repeat(3000)}"`)],
  ["held", calling("f", "x".repeat(500)).repeat(5)],
  ["depth", `data: {"a":${"[".repeat(2001)}${"]".repeat(2001)}}\n\n`],
])("limits.%s holds", async (limit, rest) => {
  const events = await rig(
    { ...CHAT, limits: { [limit]: 2000 } },
    () => frame({ content: "a" }) + rest + DONE,
  ).events();
  expect(events.at(-1).response.error.message).toContain(`limits.${limit}`);
  expect(JSON.stringify(events)).not.toContain("function_call");
});

test("a long call brings keepalives", async () => {
  onTestFinished(() => void vi.useRealTimers());
  const parts = [calling("f", "{"), calling("f", " "), calling("f", " "), calling("f", "}") + DONE];
  const slow = new ReadableStream(
    {
      pull(controller) {
        vi.setSystemTime(Date.now() + 20_000);
        if (parts.length > 0) controller.enqueue(new TextEncoder().encode(parts.shift()));
        else controller.close();
      },
    },
    { highWaterMark: 0 },
  );
  expect((await rig(CHAT, () => slow).events()).map(({ type }) => type)).toContain("keepalive");
});

test("a large number in a schema keeps its digits", async () => {
  const { send, seen } = rig(CHAT);
  const body =
    '{"model":"m","input":"Hi.","tools":[{"type":"function","name":"f","parameters":{"maximum":9223372036854775807}}]}';
  await send(`${BASE}/responses?api-version=1`, { method: "POST", body });
  expect(seen).toMatchObject([
    {
      path: "/chat/completions?api-version=1",
      text: expect.stringContaining("9223372036854775807"),
    },
  ]);
});

test("what needs stored state gets an error that says what to do, and is not sent", async () => {
  const { send, ask, seen } = rig(CHAT);
  const answers = [
    await ask({ previous_response_id: "resp_1" }),
    await ask({ background: true }),
    await send(`${BASE}/responses/resp_1`),
    await send(`${BASE}/responses/input_tokens`, { method: "POST", body: "{}" }),
  ];
  for (const answer of answers) {
    expect([answer.status, (await answer.json()).error.message]).toEqual([
      400,
      expect.stringMatching(/\. (Leave|Keep|Ask) /),
    ]);
  }
  expect(seen).toEqual([]);
});

test.each([
  [401, { detail: "Bad key" }, 401, { message: "Bad key" }],
  [
    429,
    { error: { message: "The prompt is too long per minute." } },
    429,
    { message: "The prompt is too long per minute." },
  ],
  [
    500,
    { object: "error", message: "Past the maximum context length." },
    400,
    { code: "context_length_exceeded" },
  ],
])(
  "the error %i %j reaches the client in the API's form",
  async (status, body, wantStatus, want) => {
    const answer = await rig(CHAT, () => error(status, body)).ask();
    expect([answer.status, await answer.json()]).toMatchObject([wantStatus, { error: want }]);
  },
);

test.each<[string | object, object]>([
  [
    "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
    { rules: ["max-completion-tokens"] },
  ],
  ['Unknown name "stream_options": Cannot find field.', { dropChatFields: ["stream_options"] }],
  [
    {
      message: {
        detail: [{ loc: ["body", "prompt_cache_key"], msg: "Extra inputs are not permitted" }],
      },
    },
    { dropFields: ["prompt_cache_key"] },
  ],
  [
    { error: { message: "Unsupported value: 'high'.", param: "reasoning_effort" } },
    { dropValues: ["reasoning.effort=high"] },
  ],
  ["'messages.1': property 'reasoning' is unsupported", { dropChatFields: ["messages.reasoning"] }],
  [
    "reasoning_content is missing in assistant message at index 1",
    { rules: ["reasoning-placeholders"] },
  ],
  ["Function call is missing a thought_signature.", { rules: ["signature-placeholders"] }],
  [
    "Tool call id was c0 but must be a-z, A-Z, 0-9, with a length of 9.",
    { rules: ["short-call-ids"] },
  ],
  ["Unexpected role 'user' after role 'tool'", { rules: ["system-first", "alternate-roles"] }],
  [
    { error: { message: "Not permitted.", param: "tools[0].function.parameters.minProperties" } },
    { dropKeywords: ["minProperties"] },
  ],
])("the refusal %j teaches %j", async (refusal, lesson) => {
  const answers = [
    frame({ reasoning: "Hm." }) + calling("f", "{}") + DONE,
    error(400, refusal),
    HELLO,
  ];
  const { events, records } = rig(CHAT, () => answers.shift());
  const user = { role: "user", content: "Go." };
  const input = [
    user,
    ...readStory(await events()),
    { type: "function_call_output", call_id: "c0", output: "ok" },
    user,
  ];
  const tools = [functionTool("f", { parameters: { minProperties: 1 } })];
  await events({
    input,
    tools,
    max_output_tokens: 9,
    prompt_cache_key: "k",
    reasoning: { effort: "high" },
  });
  expect(records[1]).toMatchObject({ outcome: "completed", lessons: [lesson] });
});

test.each([
  [404, ""],
  [404, "404 page not found"],
  [404, "<html><body>nginx</body></html>"],
  [404, { error: { message: "Invalid URL (POST /v1/responses)" } }],
  [405, { detail: "Method Not Allowed" }],
  [400, { error: { message: "model m does not support Responses API." } }],
])("%i %j teaches the chat dialect", async (status, body) => {
  const { events, seen } = rig(LEARNING, (_, path) =>
    path === "/responses" ? error(status, body) : HELLO,
  );
  for (let turn = 0; turn < 2; turn++) expect(readStory(await events())).toHaveLength(1);
  expect(seen.map(({ path }) => path)).toEqual([
    "/responses",
    "/chat/completions",
    "/chat/completions",
  ]);
});

test.each<[string, object, unknown, object?]>([
  ["an unknown model", LEARNING, { error: "model 'gpt-5.5' not found" }],
  ["a missing store", LEARNING, { error: "Vector store with id 'vs_1' not found." }],
  ["a chain", LEARNING, "Not Found", { previous_response_id: "resp_1" }],
  [
    "a foreign compaction",
    LEARNING,
    "Not Found",
    { input: [{ type: "compaction", encrypted_content: "x" }] },
  ],
  [
    "a forced hosted tool",
    LEARNING,
    "Not Found",
    { tools: [{ type: "web_search" }], tool_choice: { type: "web_search" } },
  ],
  ["a dry run", { ...LEARNING, dryRun: true }, "Not Found"],
  ["no learning", { rules: { learn: "off" } }, "Not Found"],
])("a 404 with %s goes to the client", async (_, options, body, fields) => {
  const { ask, seen } = rig(options, () => error(404, body));
  expect((await ask(fields)).status).toBe(404);
  expect(JSON.stringify(seen)).not.toContain("chat/completions");
});

test.each([CHAT, { rules: { "context-overflow": "fix" } }])(
  "with %j, a refusal that is nested too deep passes as it came",
  async (options) => {
    const deep = "[".repeat(20_000) + "]".repeat(20_000);
    const body = `{"error":{"message":"The prompt is too long."},"id":${deep}}`;
    const answer = await rig(options, () => error(400, body)).ask();
    expect([answer.status, await answer.text()]).toEqual([400, body]);
  },
);

test("a backend's keep-alive comment reaches a client that streams", async () => {
  const { ask } = rig(CHAT, () => `: PROCESSING\n\n${HELLO}`);
  expect(await (await ask()).text()).toMatch(/^:\n\nevent: response.created/);
});
