// The real Codex on a backend that has only Chat Completions. no-profile.test.ts has more.
import { assistantMessage, functionCall, reasoning, usage } from "@callward/fixtures";
import type { MockOptions, ReceivedRequest } from "@callward/mock-upstream";
import { describe, expect, test } from "vitest";
import { startBackend, startServe } from "../support/callward.js";
import { runCodex } from "../support/codex.js";
import { type CodexOptions, MODELS } from "../support/codex-home.js";
import { appendToLedger } from "../support/ledger.js";

const backend = "chat-completions";
const patch = appendToLedger.byPatch("patch").input;

const TASKS = [
  {
    model: MODELS.classic,
    calls: [
      appendToLedger.byCommand("command"),
      functionCall("apply_patch", { input: patch }),
      functionCall("tool_search", { query: "ledger" }),
      functionCall("mcp__ledger__record", { line: "mcp" }),
    ],
  },
  {
    model: MODELS.codeMode,
    calls: [
      appendToLedger.byScript("command").input,
      `await tools.apply_patch(${JSON.stringify(patch)});`,
      'await tools.mcp__ledger__record({ line: "mcp" });',
    ].map((input) => functionCall("exec", { input })),
  },
];

const messagesOf = ({ body }: ReceivedRequest) => body.messages as Record<string, unknown>[];

describe.each([{ profile: backend }, { profile: undefined }])("profile $profile", ({ profile }) => {
  async function serve(script: MockOptions["script"], codex: Omit<CodexOptions, "baseUrl">) {
    const upstream = await startBackend({ backend, script });
    const { origin } = await startServe(upstream, profile ? ["--profile", profile] : []);
    const run = await runCodex({ ...codex, baseUrl: `${origin}/v1` });
    expect(upstream.refusals.map(({ message }) => message)).toEqual([]);
    expect(run.stdout).not.toContain("Reconnecting");
    return { run, upstream };
  }

  test.each(TASKS)("$model runs a command, a patch and an MCP tool", async ({ model, calls }) => {
    const thoughts = calls.map((_, at) => `Thought ${at}.`);
    const script = calls.map((call, at) => [reasoning(thoughts[at]), call]);
    const codex = { model, mcp: true, transport: "websocket" } as const;
    const { run, upstream } = await serve(script, codex);

    expect(run).toMatchObject({ exitCode: 0, ledger: ["command", "patch", "mcp"] });
    expect(upstream.upgrades).toHaveLength(profile ? 0 : 1);
    const histories = upstream.turns.map(messagesOf);
    const last = histories.at(-1)!;
    expect(last.flatMap((message) => message.reasoning_content ?? [])).toEqual(thoughts);
    for (const history of histories) expect(last.slice(0, history.length)).toEqual(history);
    for (const [at, { name }] of calls.entries()) {
      expect(upstream.turns[at].offeredTools).toContainEqual(expect.objectContaining({ name }));
    }
  });

  test.each([
    { provider: "custom" },
    { provider: "built-in" },
    { provider: "built-in", login: "chatgpt" },
    { provider: "built-in", model: MODELS.codeMode },
  ] as const)("Codex compacts its thread, as %j", async (codex) => {
    const append = (word: string) =>
      "model" in codex
        ? functionCall("exec", { input: appendToLedger.byScript(word).input })
        : appendToLedger.byCommand(word);
    const script = [
      { output: [append("before")], fields: { usage: usage({ input: 150_000 }) } },
      [reasoning("What matters?"), assistantMessage("The otter is fed.")],
      [append("after")],
    ];
    const config = { model_auto_compact_token_limit: 100_000 };
    const { run, upstream } = await serve(script, { ...codex, config });

    expect(run, run.stdout).toMatchObject({ exitCode: 0, ledger: ["before", "after"] });
    const [, asking, next] = upstream.turns.map((turn) => JSON.stringify(messagesOf(turn)));
    const isTriggered = asking.includes("about to be replaced by your summary");
    expect(isTriggered).toBe(codex.provider === "built-in");
    expect(asking).toContain("echo before");
    expect(next).toContain("The otter is fed.");
    expect(next).not.toContain("echo before");
  });
});
