// Codex with no proxy in front: the faults are real, and the harness can see them.
import { replayOf, toolSearchCall } from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { startBackend } from "../support/callward.js";
import { ACCOUNT_ID } from "../support/chatgpt-login.js";
import { forkCodex, runCodex } from "../support/codex.js";
import { API_KEY, MODELS } from "../support/codex-home.js";
import { appendToLedger } from "../support/ledger.js";

describe.each([
  { model: MODELS.classic, call: appendToLedger.byCommand("a"), refusal: "Unsupported tool type" },
  { model: MODELS.codeMode, call: appendToLedger.byScript("a"), refusal: "additional_tools" },
])("$model", ({ model, call, refusal }) => {
  test.each(["sse", "websocket"] as const)(
    "runs a replayed command twice on %s",
    async (transport) => {
      const upstream = await startBackend({ script: [[call, replayOf(call)]] });
      const run = await runCodex({ baseUrl: upstream.url, model, transport });
      expect(upstream.refusals).toEqual([]);
      expect(run).toMatchObject({ exitCode: 0, ledger: ["a", "a"] });
      expect(upstream.turns.map((turn) => turn.transport)).toEqual([transport, transport]);
    },
  );

  test("fails against a backend that takes only function tools", async () => {
    const upstream = await startBackend({ backend: "functions-only", script: [[call]] });
    const run = await runCodex({ baseUrl: upstream.url, model });
    expect(run).toMatchObject({ exitCode: 1, ledger: [] });
    expect(run.events.at(-1)).toMatchObject({
      type: "turn.failed",
      error: { message: expect.stringContaining(refusal) },
    });
  });
});

test("a patch and an MCP call reach the ledger", async () => {
  const script = [
    [appendToLedger.byPatch("a")],
    [toolSearchCall("ledger")],
    [appendToLedger.byMcp("b")],
  ];
  const upstream = await startBackend({ script });
  const run = await runCodex({ baseUrl: upstream.url, mcp: true });
  expect(run).toMatchObject({ exitCode: 0, ledger: ["a", "b"] });
  expect(upstream.turns.at(-1)?.offeredTools.map(({ name }) => name)).toContain("mcp__ledger");
});

test("the built-in provider tries WebSocket first, with the API key", async () => {
  const upstream = await startBackend({ apiKey: API_KEY });
  expect(await runCodex({ baseUrl: upstream.url, provider: "built-in" })).toMatchObject({
    exitCode: 0,
  });
  expect(upstream.turns).toMatchObject([{ transport: "websocket" }]);
});

test("a ChatGPT login sends zstd once WebSocket is refused", async () => {
  const upstream = await startBackend({ backend: "chatgpt", upgradeStatus: 426 });
  const run = await runCodex({ baseUrl: `${upstream.origin}/backend-api/codex`, login: "chatgpt" });
  expect(run).toMatchObject({ exitCode: 0 });
  expect(upstream.turns).toMatchObject([
    { headers: { "content-encoding": "zstd", "chatgpt-account-id": ACCOUNT_ID } },
  ]);
});

test("a fork resends its parent's history under another cache key", async () => {
  const upstream = await startBackend();
  const fork = await forkCodex(await runCodex({ baseUrl: upstream.url }, "Remember the walrus."));
  expect(fork).toMatchObject({ exitCode: 0 });
  const [parent, child] = upstream.turns;
  expect(JSON.stringify(child?.context)).toContain("Remember the walrus.");
  expect(child?.body.prompt_cache_key).not.toBe(parent?.body.prompt_cache_key);
});
