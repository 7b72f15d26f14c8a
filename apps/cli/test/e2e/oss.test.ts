// `codex --oss` pointed at a proxy that runs by itself, as `callward serve` does.
import { startProxy } from "@callward/proxy";
import { expect, onTestFinished, test } from "vitest";
import { startBackend } from "../support/callward.js";
import { CODEX_SCRIPT, EXEC_ARGS, runInHome } from "../support/codex.js";
import { createCodexHome } from "../support/codex-home.js";
import { appendToLedger } from "../support/ledger.js";

async function runOss(model: string) {
  const script = [[appendToLedger.byCommand("a")]];
  const upstream = await startBackend({ backend: "ollama", model: { name: "local:1b" }, script });
  const proxy = await startProxy({
    port: 0,
    upstream: upstream.url,
    profile: "ollama",
    logLevel: "silent",
    limits: { drain: "1ms" },
  });
  onTestFinished(() => proxy.close());
  const baseUrl = `${proxy.origin}/v1`;
  const home = await createCodexHome({ baseUrl });
  const env = { ...home.env, CODEX_OSS_BASE_URL: baseUrl };
  const args = [...EXEC_ARGS, "--oss", "--local-provider", "ollama", "-m", model, "Go ahead."];
  const run = await runInHome({ ...home, env }, [CODEX_SCRIPT, ...args]);
  return { run, urls: upstream.requests.map(({ url }) => url) };
}

test("it finds its model and runs a turn", async () => {
  const { run, urls } = await runOss("local:1b");
  expect(run).toMatchObject({ exitCode: 0, ledger: ["a"] });
  expect(urls).toEqual(expect.arrayContaining(["/api/version", "/api/tags"]));
});

test("it cannot pull a model that is missing", async () => {
  const { run, urls } = await runOss("missing:1b");
  expect(run).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("pull") });
  expect(urls).not.toContain("/api/pull");
});
