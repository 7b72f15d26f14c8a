// Messages whose history the backend holds, as Anthropic's tool runner asks by default.
import { createGuard } from "@callward/core";
import { assistantMessage } from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { answerOf, bash, call, play, requestOf, START, told } from "./support/native.js";
import { contextWith } from "./support/transports.js";

const CREATE = requestOf("messages", START, { thread: { type: "create" } });
const DONE = answerOf("messages", [assistantMessage("Done.")]);
const guarded = (options) => contextWith({ guard: createGuard(options) });

/** It has neither the instructions, nor the tools, nor the calls that it answers. */
const continuing = (calls, previous_message_id = "msg_1") => ({
  model: "m",
  max_tokens: 100,
  stream: true,
  thread: { type: "continue", previous_message_id },
  messages: [
    {
      role: "user",
      content: calls.map(({ call_id }) => ({
        type: "tool_result",
        tool_use_id: call_id,
        content: "ok",
      })),
    },
  ],
});

describe("on a backend that keeps threads", () => {
  test("a healthy thread keeps its bytes, and its results are no orphans", async () => {
    const context = guarded({ rules: { "orphan-output": "fix" } });
    const make = bash("make");
    const first = await play("messages", CREATE, answerOf("messages", [make]), context);
    const second = await play("messages", continuing([make]), DONE, context);
    expect([...first.sent, ...second.sent]).toEqual(
      [CREATE, continuing([make])].map((each) => JSON.stringify(each)),
    );
    expect([second.text, ...first.rules, ...second.rules]).toEqual([DONE.join("")]);
    expect(second.record.thread).toEqual(expect.any(String));
    expect(second.record.thread).toBe(first.record.thread);
  });

  test.each([false, true])("a hidden call gets a result (JSON: %s)", async (isJson) => {
    const context = contextWith();
    const [push, again] = [bash("git push"), bash("git push")];
    const answer = answerOf("messages", [push, again], { isJson });
    const first = await play("messages", { ...CREATE, stream: !isJson }, answer, context);
    expect(first.story.calls).toEqual(told(push));

    const { last } = await play("messages", continuing([push]), DONE, context);
    const standIn = {
      type: "tool_result",
      tool_use_id: again.call_id,
      content: expect.stringContaining("did not run again"),
    };
    const [result] = continuing([push]).messages[0].content;
    expect(last).toEqual({
      ...continuing([]),
      messages: [{ role: "user", content: [standIn, result] }],
    });
  });

  test("later answers are mended by the tools of the first request", async () => {
    const context = contextWith();
    const make = bash("make");
    await play("messages", CREATE, answerOf("messages", [make]), context);
    const misnamed = answerOf("messages", [call("functions.read", { path: "a" })]);
    for (let turn = 0; turn < 2; turn++) {
      const got = await play("messages", continuing([make]), misnamed, context);
      expect([got.story.calls[0].name, got.last.tools]).toEqual(["read", undefined]);
    }
  });

  test.each([
    [404, "thread_not_found", "Not found"],
    [400, "thread_unsupported_request", "`thinking` is not supported with `thread`."],
  ])("its %s %s is left to the client", async (status, error_code, message) => {
    const request = { ...continuing([bash("make")]), thinking: { type: "adaptive" } };
    const got = await play("messages", request, { status, message, details: { error_code } });
    expect([got.status, got.sent]).toEqual([status, [JSON.stringify(request)]]);
  });
});

describe.each(["llama.cpp", "ollama", "litellm"])("on %s, which ignores threads", (profile) => {
  test("a thread may begin", async () => {
    const { last, text } = await play("messages", CREATE, DONE, guarded({ profile }));
    expect([last.thread, text]).toEqual([CREATE.thread, DONE.join("")]);
  });

  test("to continue one is an error", async () => {
    const playing = play("messages", continuing([bash("make")]), DONE, guarded({ profile }));
    await expect(playing).rejects.toMatchObject({ code: "callward_no_threads" });
  });
});

test("a chain on Responses is no thread", () => {
  const request = { model: "m", previous_response_id: "resp_1", input: "Go on." };
  expect(createGuard({ profile: "litellm" }).open(request).problem).toBeUndefined();
});
