import { createGuard } from "@callward/core";
import {
  assistantMessage,
  nativeEvents,
  nativeFrames,
  outputFor,
  reasoning,
} from "@callward/fixtures";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { mapStore } from "./support/backend.js";
import { answerOf, APIS, bash, call, play, requestOf, START, told } from "./support/native.js";
import { contextWith } from "./support/transports.js";

const STOPS = {
  chat: { calls: "tool_calls", done: "stop", limit: "length" },
  messages: { calls: "tool_use", done: "end_turn", limit: "max_tokens" },
};
const MARKUP = '<tool_call>\n{"name":"bash","arguments":{"command":"ls"}}\n</tool_call>';
const under = (options) => contextWith({ guard: createGuard(options) });
const judging = (verdict) => under({ callRules: [{ id: "mine", summary: "", inspect: verdict }] });

describe.each(
  APIS.flatMap((api) => [
    [api, false],
    [api, true],
  ]),
)("on %s, JSON: %s", (api, isJson) => {
  const answer = (items, context?, options?) =>
    play(api, requestOf(api), answerOf(api, items, { isJson, ...options }), context);

  test("a replay is hidden, and the calls after it move up", async () => {
    const [push, log] = [bash("git push"), bash("git log")];
    const got = await answer([assistantMessage("Pushing."), push, bash("git push"), log]);
    expect(got.story).toMatchObject({
      text: "Pushing.",
      calls: told(push, log),
      stop: STOPS[api].calls,
    });
    expect(got.record).toMatchObject({
      api,
      outcome: "completed",
      usage: { inputTokens: 30 },
      findings: [{ rule: "dedupe", tool: "bash" }],
    });
  });

  test("names, arguments and ids are repaired", async () => {
    const first = call("functions.bash", { command: "ls", timeout: "5" });
    const { story } = await answer([first, { ...bash("pwd"), call_id: first.call_id }]);
    expect(story.calls).toMatchObject([
      { name: "bash", text: '{"command":"ls","timeout":5}' },
      { text: '{"command":"pwd"}' },
    ]);
    expect(story.calls[1].id).not.toBe(first.call_id);
  });

  test("a call in text becomes a call, and the reason to stop", async () => {
    const { story } = await answer(
      [assistantMessage(`Listing.\n${MARKUP}`)],
      under({ profile: "vllm" }),
    );
    expect(story).toMatchObject({
      calls: [{ name: "bash", text: '{"command":"ls"}' }],
      stop: STOPS[api].calls,
    });
    expect(story.text.trim()).toBe("Listing.");
  });

  test("markup that other text follows stays as it came", async () => {
    const items = [assistantMessage(`Like so:\n${MARKUP}\nThat is all.`)];
    expect((await answer(items, under({ profile: "vllm" }))).text).toBe(
      answerOf(api, items, { isJson }).join(""),
    );
  });

  test("with every call hidden, the reason to stop promises none", async () => {
    const { story } = await answer(
      [bash("ls")],
      judging(() => ({ action: "hide", reason: "No." })),
    );
    expect(story).toMatchObject({ calls: [], stop: STOPS[api].done });
  });

  test("a user's refusal ends the turn with an error, and no later call runs", async () => {
    const context = judging((_, { command }) =>
      command.includes("--force") ? { action: "refuse", reason: "Not here." } : undefined,
    );
    const answering = answer([bash("git push --force"), bash("ls")], context);
    if (isJson) {
      return expect(answering).rejects.toMatchObject({
        status: 400,
        message: expect.stringContaining("Not here."),
      });
    }
    const { story, record } = await answering;
    expect(story).toMatchObject({
      calls: [],
      stop: undefined,
      error: { type: "invalid_request_error", message: expect.stringContaining("Not here.") },
    });
    expect(record.outcome).toBe("failed");
  });

  test("a dry run reports, and holds nothing back", async () => {
    const items = [bash("git push"), bash("git push")];
    const got = await answer(items, under({ dryRun: true }));
    expect(got.steps.filter(Boolean)).toEqual(answerOf(api, items, { isJson }));
    expect(got.rules).toEqual(["dedupe"]);
  });

  test("valid traffic never changes, whatever the profile", async () => {
    const item = fc.oneof(
      fc.string({ unit: "grapheme", minLength: 1 }).map((text) => assistantMessage(text)),
      fc.constant(reasoning("Hm.")),
      fc.string().map((path) => call("read", { path })),
      fc.string().map((text) => bash(text)),
    );
    const items = fc.uniqueArray(item, {
      maxLength: 5,
      selector: (each) => each.arguments ?? each,
    });
    const profile = fc.constantFrom("openai", "vllm");
    const property = fc.asyncProperty(
      items,
      fc.integer({ min: 1, max: 9 }),
      profile,
      async (list, deltaLength, name) => {
        const frames = answerOf(api, list, { isJson, deltaLength }).map((frame) =>
          frame.replace('":', '": '),
        );
        const request = JSON.stringify(requestOf(api), null, 1);
        const got = await play(api, request, frames, under({ profile: name }));
        expect([got.sent, got.text]).toEqual([[request], frames.join("")]);
      },
    );
    await fc.assert(property, { seed: 27, numRuns: 60 });
  });
});

describe.each(APIS)("a stream on %s", (api) => {
  const stream = (frames, context?) => play(api, requestOf(api), frames, context);

  test.each(["openai", "vllm"])("holds no text back under %s", async (profile) => {
    const frames = answerOf(api, [
      reasoning("Let me think."),
      assistantMessage("Here it comes."),
      bash("ls"),
    ]);
    const before = frames.findIndex((frame) => frame.includes("bash"));
    expect((await stream(frames, under({ profile }))).steps.slice(0, before)).toEqual(
      frames.slice(0, before),
    );
  });

  test("runs no prefix of a call, wherever it is cut", async () => {
    const whole = call("functions.bash", { command: "rm -r build/tmp" });
    const frames = answerOf(api, [whole], { deltaLength: 2 });
    for (const length of frames.keys()) {
      const { story, record } = await stream(frames.slice(0, length), under({ profile: "vllm" }));
      for (const { text, isRun } of story.calls) {
        expect(isRun ? text : whole.arguments).toBe(whole.arguments);
      }
      if (length < frames.length - 3) {
        expect([story.stop, record.outcome]).toEqual([undefined, "cut"]);
      }
    }
  });

  test("runs each side effect once, wherever and however often it is cut", async () => {
    const effects = ["a", "b", "c"].map((name) => bash(`echo ${name} >> ledger`));
    const items = [reasoning("Hm."), effects[0], bash("echo a >> ledger"), ...effects.slice(1)];
    const frames = answerOf(api, items, { deltaLength: 16 });
    const cuts = fc.array(fc.nat(frames.length - 3), { maxLength: 3 });
    const property = fc.asyncProperty(cuts, async (lengths) => {
      const store = mapStore();
      const ledger = [];
      for (const length of [...lengths, frames.length]) {
        const ran = ledger.map(({ id }) => items.find(({ call_id }) => call_id === id));
        const history = [...START, ...ran.flatMap((each) => [each, outputFor(each)])];
        const got = await play(
          api,
          requestOf(api, history),
          frames.slice(0, length),
          contextWith({ store }),
        );
        ledger.push(...got.story.calls.filter(({ isRun }) => isRun));
      }
      expect(ledger).toEqual(told(...effects));
    });
    await fc.assert(property, {
      seed: 27,
      numRuns: 60,
      examples: [...frames.slice(2).keys()].map((at) => [[at]]),
    });
  });

  test("hides a call that the limit cut, under cut-call", async () => {
    const frames = answerOf(api, [call("bash", '{"command":"rm -r')], { stop: STOPS[api].limit });
    expect((await stream(frames)).text).toBe(frames.join(""));
    const { story, record } = await stream(frames, under({ rules: { "cut-call": "fix" } }));
    expect([story.calls, story.stop, record.outcome]).toEqual([[], STOPS[api].limit, "incomplete"]);
  });

  test("splits calls that are glued, and escapes a raw line break", async () => {
    const { story } = await stream(
      answerOf(api, [call("bash", '{"command":"a\nb"}{"command":"c"}'), bash("d")]),
    );
    expect(story.calls.map(({ text }) => JSON.parse(text).command)).toEqual(["a\nb", "c", "d"]);
  });

  test("keeps the client awake during a long hold", async () => {
    let now = 0;
    const clock = vi.spyOn(Date, "now").mockImplementation(() => (now += 4000));
    onTestFinished(() => clock.mockRestore());
    const { steps, story } = await stream(answerOf(api, [bash("x".repeat(200))]));
    expect(steps).toContain(":\n\n");
    expect(story.calls).toHaveLength(1);
  });

  test("ends with an error of its API once too much is held", async () => {
    const { story } = await stream(
      answerOf(api, [bash("x".repeat(900))]),
      contextWith({ limits: { held: 2000 } }),
    );
    expect(story).toMatchObject({ calls: [], error: { code: "callward_held_limit" } });
  });
});

const [one, two] = [bash("ls -l"), bash("pwd -P")];
const ITEMS = [assistantMessage("Two calls."), one, two];
const eachPiece = (edit) => (events) => {
  for (const event of events) event.choices[0]?.delta.tool_calls?.forEach(edit);
  return events;
};
const without = (matches) => (events) => events.filter((event) => !matches(event));

describe.each([
  ["chat", "no indexes", eachPiece((piece) => delete piece.index)],
  ["chat", "one index for all", eachPiece((piece) => (piece.index = 0))],
  ["chat", "indexes from 1", eachPiece((piece) => piece.index++)],
  [
    "chat",
    "blank labels",
    eachPiece((piece) =>
      Object.assign(piece, { id: piece.id ?? "", function: { name: "", ...piece.function } }),
    ),
  ],
  ["chat", "no reason to stop", without((event) => event.choices[0]?.finish_reason)],
  [
    "chat",
    "an early reason to stop",
    (events) => events.toSpliced(-2, 1).toSpliced(-3, 0, events.at(-2)),
  ],
  [
    "messages",
    "one index for all",
    (events) => events.map((event) => (event.index ? { ...event, index: 0 } : event)),
  ],
  [
    "messages",
    "indexes from 1",
    (events) =>
      events.map((event) => ("index" in event ? { ...event, index: event.index + 1 } : event)),
  ],
  ["messages", "blocks that never stop", without(({ type }) => type === "content_block_stop")],
  [
    "messages",
    "a text with no start",
    without(({ content_block }) => content_block?.type === "text"),
  ],
  ["messages", "a second stop", (events) => events.toSpliced(-2, 0, events.at(-3))],
  [
    "chat",
    "a reason to stop that hides the calls",
    (events) =>
      JSON.parse(
        JSON.stringify(events).replace('"finish_reason":"tool_calls"', '"finish_reason":"stop"'),
      ),
  ],
  ["chat", "usage and no choices", (events) => events.with(-1, { usage: events.at(-1).usage })],
  [
    "messages",
    "a reason to stop that hides the calls",
    (events) => events.with(-2, { ...events.at(-2), delta: { stop_reason: "end_turn" } }),
  ],
  ["messages", "no message_start", (events) => events.slice(1)],
  ["messages", "two message_starts", (events) => [events[0], ...events]],
  ["messages", "no usage", (events) => events.with(-2, { ...events.at(-2), usage: undefined })],
  ["messages", "no message_stop", without(({ type }) => type === "message_stop")],
  ["messages", "no message_delta", without(({ type }) => type === "message_delta")],
])("%s with %s", (api, _, spoil) => {
  const frames = nativeFrames(api, spoil(nativeEvents(api, ITEMS)));

  test("is made whole", async () => {
    const { story, rules, text } = await play(api, requestOf(api), frames);
    expect(story).toMatchObject({
      text: "Two calls.",
      calls: told(one, two),
      stop: STOPS[api].calls,
      open: 0,
    });
    expect(text).toMatch(/(\[DONE\]|"message_stop"\})\n\n$/);
    expect(text.match(api === "chat" ? /"choices":\[\]/g : /event: message_start/g)).toHaveLength(
      1,
    );
    expect(text).toMatch(
      /"usage":\{[^}]*\}(,"choices":\[\])?\}\n\n(data: \[DONE|event: message_stop)|"usage".*"stop_reason".*\n\nevent: message_stop|"usage".*\n\ndata: .*finish_reason/,
    );
    expect(new Set(rules)).toEqual(new Set(["reply-form"]));
  });

  test("stays as it came if reply-form only reports", async () => {
    const got = await play(
      api,
      requestOf(api),
      frames,
      under({ rules: { "reply-form": "report" } }),
    );
    expect(got.text).toBe(frames.join(""));
    expect(got.findings[0]).toMatchObject({ rule: "reply-form", action: "reported" });
  });
});

test("blocks that overlap, as llama-server's do, pass as they came, and a replay among them is hidden", async () => {
  const isStop = ({ type }) => type === "content_block_stop";
  const overlapping = (items) => {
    const events = nativeEvents("messages", items);
    return nativeFrames(
      "messages",
      without(isStop)(events).toSpliced(-2, 0, ...events.filter(isStop)),
    );
  };
  const frames = overlapping([reasoning("Hm."), ...ITEMS]);
  expect(await play("messages", requestOf("messages"), frames)).toMatchObject({
    text: frames.join(""),
    rules: [],
  });
  const { story } = await play(
    "messages",
    requestOf("messages"),
    overlapping([reasoning("Hm."), one, bash("ls -l"), two]),
  );
  expect(story).toMatchObject({ calls: told(one, two), open: 0 });
});

test("a call that follows a withdrawn one is no replay", async () => {
  const [start, ...first] = nativeEvents("messages", [one]).slice(0, -2);
  first.at(-1).incomplete = true;
  const frames = nativeFrames("messages", [
    start,
    ...first,
    ...nativeEvents("messages", [bash("ls -l")]).slice(1),
  ]);
  expect((await play("messages", requestOf("messages"), frames)).text).toBe(frames.join(""));
});

test("`stop` stays after a call that was forced", async () => {
  const frames = answerOf("chat", [one], { stop: "stop" });
  const tool_choice = { type: "function", function: { name: "bash" } };
  expect((await play("chat", requestOf("chat", START, { tool_choice }), frames)).text).toBe(
    frames.join(""),
  );
});

test("`[DONE]` goes from a Messages stream only under a name", async () => {
  const frames = answerOf("messages", ITEMS);
  const after = async (last) =>
    (await play("messages", requestOf("messages"), [...frames, last])).text;
  expect(await after("event: data\ndata: [DONE]\n\n")).toBe(frames.join(""));
  expect(await after("data: [DONE]\n\n")).toBe(`${frames.join("")}data: [DONE]\n\n`);
});

test("events with no name are named", async () => {
  const frames = answerOf("messages", ITEMS);
  const got = await play(
    "messages",
    requestOf("messages"),
    frames.map((frame) => frame.replace(/^event.*\n/, "")),
  );
  expect(got.text).toBe(frames.join(""));
});

test.each([false, true])(
  "a call in a second choice joins the first only if one was asked for; JSON: %s",
  async (isJson) => {
    const second = (frame) => frame.replace('"choices":[{"index":0', '"choices":[{"index":1');
    const [first, other] = [[assistantMessage("Hm.")], [one]].map((items) =>
      answerOf("chat", items, { isJson }),
    );
    const choices =
      isJson && [first[0], second(other[0])].flatMap((body) => JSON.parse(body).choices);
    const frames = isJson
      ? [JSON.stringify({ choices })]
      : [...first.slice(0, -3), ...other.slice(1, -3).map(second), ...first.slice(-3)];
    expect((await play("chat", requestOf("chat"), frames)).story).toMatchObject({
      calls: told(one),
      stop: "tool_calls",
    });
    expect((await play("chat", requestOf("chat", START, { n: 2 }), frames)).text).toBe(
      frames.join(""),
    );
  },
);
