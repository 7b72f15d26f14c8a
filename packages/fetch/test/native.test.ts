// The vendors' own clients of Chat Completions and Messages, with `guardedFetch` as their `fetch`.
import Anthropic from "@anthropic-ai/sdk";
import {
  functionCall,
  functionTool,
  nativeBody,
  nativeEvents,
  nativeFrames,
  nativeRequest,
  replayOf,
  userMessage,
} from "@callward/fixtures";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { guardedFetch } from "../src/index.js";

const push = functionCall("bash", { command: "git push" });
const parameters = { type: "object", properties: { command: { type: "string" } } };
const ASKED = {
  model: "m",
  input: [userMessage("Go.")],
  tools: [functionTool("bash", { parameters })],
};

describe.each(["chat", "messages"] as const)("%s", (api) => {
  async function backend(_, { body }) {
    const items = [push, replayOf(push)];
    if (!JSON.parse(body).stream) return Response.json(nativeBody(api, items));
    const headers = { "content-type": "text/event-stream" };
    return new Response(nativeFrames(api, nativeEvents(api, items)).join(""), { headers });
  }

  async function callsOf(isStream, options = {}) {
    const fetch = guardedFetch({ fetch: backend, ...options });
    const settings = { apiKey: "none", maxRetries: 0, fetch };
    const request = nativeRequest(api, ASKED);
    if (api === "messages") {
      const { messages } = new Anthropic({ ...settings, baseURL: "http://127.0.0.1:1" });
      return (await (isStream ? messages.stream(request).finalMessage() : messages.create(request)))
        .content;
    }
    const { completions } = new OpenAI({ ...settings, baseURL: "http://127.0.0.1:1/v1" }).chat;
    const answer = isStream
      ? completions.stream(request).finalChatCompletion()
      : completions.create(request);
    return (await answer).choices[0].message.tool_calls;
  }

  test.each([true, false])("gets a replayed command once; streamed: %s", async (isStream) => {
    expect(await callsOf(isStream)).toMatchObject([{ id: push.call_id }]);
  });

  test.each([true, false])(
    "throws a rule's refusal as an error of the API; streamed: %s",
    async (isStream) => {
      const callRules = [
        { id: "no", summary: "", inspect: () => ({ action: "refuse", reason: "Not here." }) },
      ];
      const thrown = await callsOf(isStream, { callRules }).catch((error) => error);
      expect(thrown).toBeInstanceOf(api === "chat" ? OpenAI.APIError : Anthropic.APIError);
      expect(thrown.message).toContain("Not here.");
    },
  );
});
