import { createGuard } from "@callward/core";
import { assistantMessage, outputFor, userMessage } from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { routeOf } from "../src/index.js";
import { answerOf, APIS, bash, call, play, requestOf, START } from "./support/native.js";
import { contextWith } from "./support/transports.js";

const MARK = { cache_control: { type: "ephemeral" } };
const IMAGE = { type: "input_image", image_url: "data:image/png;base64,iVBORw0KGgo=" };
const system = (text) => ({ type: "message", role: "system", content: text });
const has = (request, text) => JSON.stringify(request).includes(text);
const done = (api, options?) => answerOf(api, [assistantMessage("Done.")], options);
const picky = (api, message, isRefused) => (request) =>
  isRefused(request) ? { status: 400, message } : done(api);

test.each([
  ["POST", "/chat/completions", "chat"],
  ["POST", "https://x.test/openai/deployments/d/chat/completions", "chat"],
  ["POST", "/messages", "messages"],
  ["POST", "https://x.test/anthropic/v1/messages", "messages"],
  ["GET", "/chat/completions", undefined],
  ["POST", "/messages/count_tokens", undefined],
  ["POST", "/v1/threads/t/messages", undefined],
  ["POST", "https://x.test/channels/1/messages", undefined],
])("%s %s is a turn in %s", (method, path, api) => {
  expect(routeOf(method, path)).toEqual(api && { kind: "create", api });
});

describe.each(APIS)("on %s", (api) => {
  const [make, check] = [bash("make"), bash("make check")];

  test("a refused keyword goes, all else keeps its text, and the next turn knows", async () => {
    const context = contextWith();
    const backend = picky(api, "Unknown keyword 'pattern' in the schema.", (request) =>
      has(request, "pattern"),
    );
    const request = JSON.stringify(requestOf(api, START, { vendor: MARK })).replace(
      "{",
      '{"seed":9007199254740993,',
    );
    const mended = request.replace(',"pattern":"."', "");
    expect((await play(api, request, backend, context)).sent).toEqual([request, mended]);
    expect((await play(api, request, backend, context)).sent).toEqual([mended]);
  });

  test("a lesson stays with the API that taught it", async () => {
    const context = contextWith();
    const other = api === "chat" ? "messages" : "chat";
    await play(
      api,
      requestOf(api, START, { top_p: 1 }),
      picky(api, "Unsupported parameter: 'top_p'", (request) => request.top_p),
      context,
    );
    expect(
      (await play(other, requestOf(other, START, { top_p: 1 }), done(other), context)).last.top_p,
    ).toBe(1);
  });

  test("a call with no result is answered, and marks and signatures stay", async () => {
    const request = requestOf(api, [...START, make, check, outputFor(make), userMessage("Go on.")]);
    const assistant = request.messages.find(({ role }) => role === "assistant");
    if (api === "chat") assistant.tool_calls[0].extra_content = { signature: "c2ln" };
    else assistant.content.unshift({ type: "thinking", thinking: "Hm.", signature: "c2ln" });
    request.messages.at(-1).content = [{ type: "text", text: "Go on.", ...MARK }];
    const { last, status } = await play(
      api,
      request,
      picky(
        api,
        "A tool call must be followed by a tool message.",
        (got) => !has(got, "No output was recorded"),
      ),
    );
    expect(status).toBe(200);
    expect(last.messages).toContainEqual(assistant);
    expect(last.messages.at(-1).content.at(-1)).toEqual({ type: "text", text: "Go on.", ...MARK });
  });

  test("a path into the messages finds its place, and a late system message keeps its own", async () => {
    const request = requestOf(api, [...START, make, outputFor(make), system("Hurry.")]);
    const at = request.messages.length - 1;
    const backend = picky(
      api,
      `messages[${at}].role: invalid value`,
      (got) => got.messages[at]?.role === "system",
    );
    const { last, sent } = await play(api, request, backend);
    expect(sent).toHaveLength(2);
    expect(has(last.messages.at(-1), "Hurry.")).toBe(true);
  });

  test("an image moves out of a result under a profile, and no other message changes", async () => {
    const request = requestOf(api, [
      ...START,
      make,
      { ...outputFor(make), output: [{ type: "input_text", text: "Seen." }, IMAGE] },
    ]);
    const { last } = await play(
      api,
      request,
      done(api),
      contextWith({ guard: createGuard({ profile: "vllm" }) }),
    );
    const kept = request.messages.slice(0, -1);
    expect(last.messages.slice(0, kept.length)).toEqual(kept);
    const image = request.messages
      .at(-1)
      .content.flatMap((part) => part.content ?? part)
      .at(-1);
    expect(last.messages.at(-1)).toMatchObject({ role: "user" });
    expect(last.messages.at(-1).content.at(-1)).toEqual(image);
  });

  test("a tool that is renamed for the backend is so in the history and the choice, and comes back as declared", async () => {
    const old = call("read.file", { path: "a" });
    const tool_choice =
      api === "chat"
        ? { type: "function", function: { name: "read.file" } }
        : { type: "tool", name: "read.file" };
    const request = JSON.stringify(
      requestOf(api, [...START, old, outputFor(old)], { tool_choice }),
    ).replace('"read"', '"read.file"');
    const backend = ({ tools: [, tool] }) =>
      answerOf(api, [call((tool.function ?? tool).name, { path: "b" })]);
    const got = await play(
      api,
      request,
      backend,
      contextWith({ guard: createGuard({ rules: { "legal-names": "fix" } }) }),
    );
    const { name } = got.last.tools[1].function ?? got.last.tools[1];
    expect(got.sent).toEqual([request.replaceAll("read.file", name)]);
    expect([name === "read.file", got.story.calls[0].name]).toEqual([false, "read.file"]);
  });

  test("what is empty goes once it is refused, and nothing else does", async () => {
    const sound = requestOf(api, [...START, assistantMessage("Hm."), userMessage("Go on.")]);
    const request = structuredClone(sound);
    if (api === "chat") request.messages.at(-2).tool_calls = [];
    else request.messages.at(-2).content.push({ type: "text", text: "" });
    const backend = picky(
      api,
      "messages: content must be non-empty",
      (got) => has(got, "[]") || has(got, '""'),
    );
    expect((await play(api, request, backend)).last).toEqual(sound);
  });

  test("an id in letters that the backend refuses is replaced, in the call and its result", async () => {
    const foreign = { ...make, call_id: "functions.bash:0" };
    const path = api === "chat" ? "messages.2.tool_calls.0.id" : "messages.1.content.0.tool_use.id";
    const backend = picky(api, `${path}: String should match pattern '^[a-zA-Z0-9_-]+$'`, (got) =>
      has(got, "bash:0"),
    );
    const { sent } = await play(
      api,
      requestOf(api, [...START, foreign, outputFor(foreign)]),
      backend,
    );
    const [, id] = /"id":"(\w+)"/.exec(sent[1]);
    expect(sent).toEqual([sent[0], sent[0].replaceAll("functions.bash:0", id)]);
  });

  test("a loop on a call that the client rejects is stopped", async () => {
    const tries = Array.from({ length: 5 }, () => call("teleport", {}));
    const history = [
      ...START,
      ...tries.flatMap((each) => [each, outputFor(each, "Tool teleport not found")]),
    ];
    const { story } = await play(
      api,
      requestOf(api, history),
      answerOf(api, [call("teleport", {})]),
    );
    expect(story).toMatchObject({
      calls: [],
      error: { message: expect.stringContaining("rejected 5 times") },
    });
  });

  test("a lost cache is named, but not for a mark that moved, or for a new conversation", async () => {
    const context = contextWith();
    async function rulesFor(instructions, history) {
      const request = requestOf(api, [system(instructions), ...history]);
      const last = request.messages.at(-1);
      const [part] =
        typeof last.content === "string" ? [{ type: "text", text: last.content }] : last.content;
      last.content = [{ ...part, ...MARK }];
      return (await play(api, request, done(api), context)).rules;
    }
    const second = [...START, make, outputFor(make)];
    expect(await rulesFor("At 10:00.", START)).toEqual([]);
    expect(await rulesFor("At 10:00.", second)).toEqual([]);
    expect(await rulesFor("At 10:01.", [...second, check, outputFor(check)])).toEqual([
      "cache-break",
    ]);
    expect(await rulesFor("At 10:02.", START)).toEqual([]);
  });

  test("a backend that lacks the API is named, unless it has served it", async () => {
    const context = contextWith();
    const missing = { status: 404, message: "404 page not found" };
    await expect(play(api, requestOf(api), missing, context)).rejects.toMatchObject({
      code: "callward_no_such_api",
    });
    await play(api, requestOf(api), done(api), context);
    expect(await play(api, requestOf(api), missing, context)).toMatchObject({
      status: 404,
      sent: { length: 1 },
    });
  });

  test("a full context is told in the words after which the client compacts", async () => {
    const got = await play(api, requestOf(api), {
      status: 500,
      message: "The request exceeds the available context size.",
    });
    expect([got.status, got.story.error.code]).toEqual([400, "context_length_exceeded"]);
    expect(got.story.error.message.startsWith("prompt is too long")).toBe(api === "messages");
  });
});

test.each([
  ["chat", { store: false }, {}],
  ["chat", { reasoning_effort: "high" }, {}],
  ["chat", { max_completion_tokens: 9 }, { max_tokens: 9 }],
  ["messages", { thinking: { type: "adaptive" } }, {}],
  ["messages", { context_management: { edits: [] } }, {}],
  ["messages", { output_config: { effort: "high" } }, {}],
])("on %s, a refused %j is mended", async (api, fields, instead) => {
  const [name] = Object.keys(fields);
  const backend = picky(
    api,
    `${name}: Extra inputs are not permitted`,
    (request) => name in request,
  );
  const { last, sent } = await play(api, requestOf(api, START, fields), backend);
  expect([last, sent.length]).toEqual([requestOf(api, START, instead), 2]);
});

test.each([
  ["chat", { response_format: { type: "json_object" } }],
  ["chat", { provider: { zdr: true } }],
  ["messages", { output_config: { format: { type: "json_schema" } } }],
  ["messages", { stop_sequences: ["END"] }],
])("on %s, a refused %j is never left out", async (api, fields) => {
  const [name] = Object.keys(fields);
  const backend = picky(
    api,
    `${name}: Extra inputs are not permitted`,
    (request) => name in request,
  );
  expect((await play(api, requestOf(api, START, fields), backend)).status).toBe(400);
});

describe("a role that an SDK joined from each chunk", () => {
  const make = bash("make");
  const healthy = JSON.stringify(requestOf("chat", [...START, make, outputFor(make)]));
  const withRole = (role) => healthy.replace('"assistant"', JSON.stringify(role));

  test("is sent once, and its calls keep their results", async () => {
    const context = contextWith({ guard: createGuard({ rules: { "orphan-output": "fix" } }) });
    const { sent, rules } = await play(
      "chat",
      withRole("assistant".repeat(4)),
      done("chat"),
      context,
    );
    expect([sent, rules]).toEqual([[healthy], ["repeated-role"]]);
  });

  test.each(["assistant", "assistants", "assistantassistant2"])("is not %s", async (role) => {
    const { sent, rules } = await play("chat", withRole(role), done("chat"));
    expect([sent, rules]).toEqual([[withRole(role)], []]);
  });
});

describe("earlier thinking that a gateway cannot pass on", () => {
  const make = bash("make");
  const backend = picky("messages", "item['content'] is not an array", (got) => has(got, "Hm."));
  function playWith(block, answer = backend) {
    const request = requestOf("messages", [...START, make, outputFor(make)]);
    request.messages[1].content.unshift(block);
    return play("messages", request, answer);
  }
  const UNSIGNED = { type: "thinking", thinking: "Hm.", signature: "" };

  test("is left out if it has no signature", async () => {
    const { status, last } = await playWith(UNSIGNED);
    expect([status, last.messages[1].content.map(({ type }) => type)]).toEqual([200, ["tool_use"]]);
  });

  test("stays until it is refused", async () => {
    const { last } = await playWith(UNSIGNED, () => done("messages"));
    expect(last.messages[1].content[0]).toEqual(UNSIGNED);
  });

  test.each([
    { ...UNSIGNED, signature: "c2ln" },
    { type: "redacted_thinking", data: "Hm." },
  ])("stays if it is signed: $type", async (block) => {
    const { status, last } = await playWith(block);
    expect([status, last.messages[1].content[0]]).toEqual([400, block]);
  });
});
