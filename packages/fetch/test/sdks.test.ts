import { createOpenAI } from "@ai-sdk/openai";
import { execCommand, parallelCall, reasoning } from "@callward/fixtures";
import { Agent, tool as agentTool, OpenAIResponsesModel, Runner } from "@openai/agents";
import { generateText, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { guardedFetch } from "../src/index.js";
import { parameters, push, replayedPush, startUpstream } from "./support.js";

interface Session {
  connection: { baseURL: string; apiKey: string; fetch: typeof fetch };
  streamed: boolean;
  chained: boolean;
  /** The AI SDK otherwise sends references to earlier items. */
  storesNothing?: boolean;
  run: (args: { cmd: string }) => string;
}

const model = "gpt-test";
const prompt = "Push the branch.";
const command = z.object({ cmd: z.string() });

async function withOpenAI({ connection, streamed, chained, run }: Session) {
  const { responses } = new OpenAI({ ...connection, maxRetries: 0 });
  const tools = [{ type: "function" as const, name: "exec_command", parameters, strict: false }];
  const ask = (params: object) =>
    streamed
      ? responses.stream({ model, tools, ...params }).finalResponse()
      : responses.create({ model, tools, ...params });

  const question = { role: "user", content: prompt };
  const first = await ask({ input: [question] });
  const outputs = first.output
    .filter((item) => item.type === "function_call")
    .map(({ call_id, arguments: args }) => ({
      type: "function_call_output",
      call_id,
      output: run(JSON.parse(args)),
    }));
  const second = await ask(
    chained
      ? { previous_response_id: first.id, input: outputs }
      : { input: [question, ...first.output, ...outputs] },
  );
  return second.output_text;
}

async function withAgents({ connection, streamed, chained, run }: Session) {
  const agent = new Agent({
    name: "pusher",
    model: new OpenAIResponsesModel(new OpenAI({ ...connection, maxRetries: 0 }), model),
    tools: [
      agentTool({ name: "exec_command", description: "", parameters: command, execute: run }),
    ],
  });
  const runner = new Runner({ tracingDisabled: true });
  const options = chained ? { conversationId: "conv_1" } : {};
  if (!streamed) return (await runner.run(agent, prompt, options)).finalOutput;
  const result = await runner.run(agent, prompt, { ...options, stream: true });
  await result.completed;
  return result.finalOutput;
}

async function withAiSdk({ connection, streamed, chained, storesNothing, run }: Session) {
  const result = await (streamed ? streamText : generateText)({
    model: createOpenAI(connection).responses(model),
    tools: { exec_command: tool({ inputSchema: command, execute: run }) },
    prompt,
    maxRetries: 0,
    stopWhen: stepCountIs(2),
    ...(storesNothing && { providerOptions: { openai: { store: false } } }),
    ...(chained && { providerOptions: { openai: { conversation: "conv_1" } } }),
  });
  return result.text;
}

describe.each([
  { sdk: "openai", drive: withOpenAI },
  { sdk: "@openai/agents", drive: withAgents },
  { sdk: "ai", drive: withAiSdk },
])("$sdk", ({ drive }) => {
  test.each([
    { streamed: false, profile: "chat-completions" },
    { streamed: true, profile: "chat-completions" },
    { streamed: false, rules: { learn: "fix" as const } },
    { streamed: true, rules: { learn: "fix" as const } },
  ])("finishes a task on a chat backend: %j", async ({ streamed, ...options }) => {
    const script = [[reasoning("A push, then."), ...replayedPush]];
    const upstream = await startUpstream({ backend: "chat-completions", script });

    const answer = await drive({
      streamed,
      chained: false,
      storesNothing: true,
      connection: { baseURL: upstream.url, apiKey: "key", fetch: guardedFetch(options) },
      run: ({ cmd }) => `ran ${cmd}`,
    });

    expect(answer).toBe("Done.");
    expect(upstream.refusals).toEqual([]);
    expect(upstream.turns[1]?.body.messages).toMatchObject([
      { role: "user", content: prompt },
      { reasoning_content: "A push, then.", tool_calls: [{ id: push.call_id }] },
      { role: "tool", content: expect.stringContaining("ran git push") },
    ]);
  });

  test.each([
    ["llama.cpp", true],
    ["ollama", true],
    ["litellm", true],
    ["ollama", false],
  ] as const)("finishes a task on %s with no profile (streamed: %s)", async (backend, streamed) => {
    const upstream = await startUpstream({ backend, script: [[push]] });

    const answer = await drive({
      streamed,
      chained: false,
      storesNothing: true,
      connection: { baseURL: upstream.url, apiKey: "key", fetch: guardedFetch() },
      run: ({ cmd }) => `ran ${cmd}`,
    });

    expect(answer).toBe("Done.");
    expect(JSON.stringify(upstream.turns[1]?.body.input)).toContain("ran git push");
  });

  describe.each([
    { streamed: false, chained: false },
    { streamed: false, chained: true },
    { streamed: true, chained: false },
    { streamed: true, chained: true },
  ])("streamed: $streamed, chained: $chained", (mode) => {
    test.each([
      { name: "runs a replayed command once", output: replayedPush, want: ["git push"] },
      {
        name: "runs each distinct command of a parallel wrapper",
        output: [parallelCall([push, execCommand("ls"), push])],
        want: ["git push", "ls"],
      },
      {
        name: "runs a replayed command twice when unguarded",
        output: replayedPush,
        want: ["git push", "git push"],
        send: fetch,
      },
    ])("$name", async ({ output, want, send = guardedFetch() }) => {
      const upstream = await startUpstream({ script: [output] });
      const ran: string[] = [];

      const answer = await drive({
        ...mode,
        connection: { baseURL: upstream.url, apiKey: "key", fetch: send },
        run({ cmd }) {
          ran.push(cmd);
          return `ran ${cmd}`;
        },
      });

      expect(ran).toEqual(want);
      expect(answer).toBe("Done.");
      expect(upstream.refusals).toEqual([]);
      const { body, context, transport } = upstream.turns[1]!;
      expect(transport).toBe(mode.streamed ? "sse" : "json");
      expect(Boolean(body.previous_response_id ?? body.conversation)).toBe(mode.chained);
      for (const cmd of want) expect(JSON.stringify(context)).toContain(`ran ${cmd}`);
    });
  });
});
