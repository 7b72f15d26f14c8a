import { readStory } from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { createStreamDecoder, decodeResponse } from "../src/index.js";
import { asHistory, chunk, decode, itemsOf, toolCall } from "./support.js";

const piece = (head: object, name?: string | null, args?: unknown) =>
  chunk({ tool_calls: [{ ...head, function: { name, arguments: args } }] });
const callsOf = (chunks: object[]) => itemsOf(chunks).map((item) => [item.name, item.arguments]);
const endOf = (chunks: object[], isDone = true) => decode(chunks, isDone).at(-1).response;
const [A, B] = ['{"n":1}', '{"n":2}'];

test("text and refusals are due at once, and calls only at the end", () => {
  const decoder = createStreamDecoder();
  expect(decoder.push(chunk({ content: "Hi" })).at(-1)).toMatchObject({
    type: "response.output_text.delta",
    delta: "Hi",
  });
  expect(decoder.push(chunk({ refusal: "No" })).at(-1)).toMatchObject({
    type: "response.refusal.delta",
    content_index: 1,
  });
  expect(decoder.push(chunk({ tool_calls: [toolCall("a")] }, "tool_calls"))).toEqual([]);
  expect(decoder.keepalive()).toMatchObject([{ type: "keepalive" }]);
  expect(
    decoder
      .end()
      .at(-1)
      .response.output.map(({ type }) => type),
  ).toEqual(["message", "function_call"]);
});

describe("two calls are read from deltas", () => {
  test.each<[string, object[]]>([
    [
      "that interleave, with gaps in the indexes",
      [
        piece({ index: 3, id: "a" }, "f", '{"n"'),
        piece({ index: 7, id: "b" }, "f", '{"n"'),
        piece({ index: 3 }, null, ":1}"),
        piece({ index: 7, id: "" }, "", ":2}"),
      ],
    ],
    [
      "with no index",
      [piece({ id: "a" }, "f", "{"), piece({}, null, '"n":1}'), piece({ id: "b" }, "f", B)],
    ],
    ["with one index and no ids", [piece({ index: 0 }, "f", A), piece({ index: 0 }, "f", B)]],
    [
      "with a new id each",
      [
        piece({ index: 0, id: "a" }, "f", '{"n"'),
        piece({ index: 0, id: "z" }, null, ":1}"),
        piece({ index: 1, id: "b" }, "f", B),
      ],
    ],
    [
      "whose name comes late",
      [
        piece({ index: 0, id: "a" }, null, A),
        piece({ index: 0 }, "f"),
        piece({ index: 1, id: "b" }, "f", B),
      ],
    ],
    [
      "that repeat all so far",
      ["{", '{"n":', A]
        .map((text) => piece({ index: 0, id: "a" }, "f", text))
        .concat(piece({ index: 1 }, "f", B)),
    ],
    [
      "that begin with an empty object",
      [
        piece({ index: 0, id: "a" }, "f", "{}"),
        piece({ index: 0 }, null, A),
        piece({ index: 1 }, "f", { n: 2 }),
      ],
    ],
  ])("%s", (_, chunks) => {
    expect(callsOf(chunks)).toEqual([
      ["f", A],
      ["f", B],
    ]);
  });
});

test.each([
  [['{"n":', '{"n":1}', "}"], '{"n":{"n":1}}'],
  [[A, B], A + B],
  [["null"], "{}"],
  [[], "{}"],
])("the fragments %j are the arguments %s", (fragments, args) => {
  const chunks = [
    piece({ index: 0, id: "a" }, "f"),
    ...fragments.map((each) => piece({ index: 0 }, null, each)),
  ];
  expect(callsOf([...chunks, chunk({}, "tool_calls")])).toEqual([["f", args]]);
});

describe("no call comes out", () => {
  const start = [
    chunk({ content: "Well" }),
    piece({ index: 0, id: "a" }, "f", A),
    piece({ index: 1, id: "b" }, "f", '{"n":'),
  ];
  const limit = { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } };

  test.each<[string, object[], object]>([
    ["at the limit", [chunk({}, "length"), chunk({}, "stop")], limit],
    [
      "at a limit that only the provider names",
      [chunk({}, "tool_calls", { native_finish_reason: "max_output_tokens" })],
      limit,
    ],
    ["with half its arguments and no finish reason", [], limit],
    [
      "past a filter",
      [chunk({}, "content_filter")],
      { incomplete_details: { reason: "content_filter" } },
    ],
    [
      "past a full context",
      [chunk({}, "model_context_window_exceeded")],
      { error: { code: "context_length_exceeded" } },
    ],
    [
      "past an error that follows the finish",
      [chunk({}, "stop"), { error: { message: "Down.", code: 502 } }],
      { error: { message: "Down.", code: "server_error" } },
    ],
  ])("%s", (_, last, ending) => {
    expect(itemsOf([...start, ...last]).map(({ type }) => type)).toEqual(["message"]);
    expect(endOf([...start, ...last])).toMatchObject(ending);
  });

  test("of a stream that was cut, which does not end either", () => {
    expect(decode(start.slice(0, 2), false).at(-1)).toMatchObject({
      type: "response.output_text.delta",
    });
  });
});

test.each([{ id: "a" }, { error: "Down." }])("the answer %j has failed", (answer) => {
  expect(decodeResponse(answer).status).toBe("failed");
});

test.each([
  [
    {
      prompt_tokens: 9,
      completion_tokens: 4,
      prompt_tokens_details: { cached_tokens: 8 },
      completion_tokens_details: { reasoning_tokens: 3 },
    },
    [9, 8, 4, 3, 13],
  ],
  [
    { prompt_tokens: 9, completion_tokens: 4, total_tokens: 20, prompt_cache_hit_tokens: 2 },
    [9, 2, 11, 7, 20],
  ],
  [{ prompt_tokens: null }, [0, 0, 0, 0, 0]],
])("the usage %j", (given, want) => {
  const { usage } = endOf([chunk({ content: "a" }, "stop"), { choices: [], usage: given }]);
  expect([
    usage.input_tokens,
    usage.input_tokens_details.cached_tokens,
    usage.output_tokens,
    usage.output_tokens_details.reasoning_tokens,
    usage.total_tokens,
  ]).toEqual(want);
});

test("a message beside a delta is not read twice, and one beside an empty delta is read", () => {
  const both = (content: string, all: string) =>
    chunk({ content }, null, { message: { content: all } });
  expect(itemsOf([both("a", "a"), both("b", "ab"), both("", "ab")])[0].content[0].text).toBe("ab");
  expect(decodeResponse(both("", "ab")).output[0].content[0].text).toBe("ab");
});

test("reasoning that comes in two forms is shown once", () => {
  const [item] = itemsOf([
    chunk({ reasoning: "Hm.", reasoning_details: [{ type: "reasoning.text", text: "Hm." }] }),
  ]);
  expect(item.summary).toEqual([{ type: "summary_text", text: "Hm." }]);
});

test.each([
  ["<think>a<b</think>\n\nHi", "a<b", "Hi"],
  ["Say <think>", undefined, "Say <think>"],
  ["<thin", undefined, "<thin"],
  ["\n<b>", undefined, "\n<b>"],
  ["\n\n", undefined, undefined],
])("the content %j, a character at a time", (content, reasoning, text) => {
  const items = itemsOf(Array.from(content).map((char) => chunk({ content: char })));
  const [thought, message] = ["reasoning", "message"].map((type) =>
    items.find((item) => item.type === type),
  );
  expect([thought?.summary[0].text, message?.content[0].text]).toEqual([reasoning, text]);
});

describe("a request for a compaction", () => {
  const request = { input: [{ type: "compaction_trigger" }] };

  test("gets one item, which goes back as the summary", () => {
    const chunks = [
      chunk({ reasoning: "Hm.", content: "All " }),
      chunk({ content: "done.", tool_calls: [toolCall("a")] }, "stop"),
    ];
    const items = readStory(decode(chunks, true, request));
    expect(items.map(({ type }) => type)).toEqual(["compaction"]);
    expect(asHistory(items)).toEqual({
      role: "user",
      content: expect.stringMatching(/\n\nAll done\.$/),
    });
  });

  test.each([
    ["no summary", chunk({ content: " " }, "stop"), "failed"],
    ["half a summary", chunk({ content: "All" }, "length"), "incomplete"],
  ])("gets none for %s", (_, last, status) => {
    expect(decode([last], true, request).at(-1).response).toMatchObject({ status, output: [] });
  });
});

test("a call in a second choice is reported once, and does not run", () => {
  let count = 0;
  const tool_calls = [{ id: "c", function: { name: "f", arguments: "{}" } }];
  const choices = [
    { index: 0, message: { content: "Hi." }, finish_reason: "stop" },
    { index: 1, message: { tool_calls }, finish_reason: "tool_calls" },
  ];
  const { output } = decodeResponse({ choices }, { onOtherChoice: () => count++ });
  expect([output, count]).toMatchObject([[{ type: "message" }], 1]);
});

test.each([
  ["its finish reason", chunk({}, "function_call_filter: MALFORMED_FUNCTION_CALL")],
  [
    "a gateway's native one",
    {
      choices: [
        { delta: {}, finish_reason: "stop", native_finish_reason: "MALFORMED_FUNCTION_CALL" },
      ],
    },
  ],
])("a call that the backend kept back, by %s, fails the response", (_, last) => {
  expect(endOf([last])).toMatchObject({ status: "failed", error: { code: "server_error" } });
});

test("an error in `base_resp` keeps its words, and a success there is none", () => {
  const failed = decodeResponse({
    choices: null,
    base_resp: { status_code: 1008, status_msg: "insufficient balance" },
  });
  expect(failed.error).toEqual({ code: "insufficient_quota", message: "insufficient balance" });
  expect(
    endOf([{ ...chunk({ content: "Hi" }, "stop"), base_resp: { status_code: 0, status_msg: "" } }])
      .status,
  ).toBe("completed");
});

test("cache writes are counted", () => {
  const usage = {
    prompt_tokens: 900,
    prompt_tokens_details: { cached_tokens: 100, cache_write_tokens: 700 },
  };
  expect(endOf([{ ...chunk({}, "stop"), usage }]).usage.input_tokens_details).toEqual(
    usage.prompt_tokens_details,
  );
});

test("a block of MiniMax M3 is reasoning", () => {
  const items = itemsOf(
    ["<mm:", "think>Hm.</mm", ":think>Hi."].map((content) => chunk({ content })),
  );
  expect(items).toMatchObject([{ summary: [{ text: "Hm." }] }, { content: [{ text: "Hi." }] }]);
});
