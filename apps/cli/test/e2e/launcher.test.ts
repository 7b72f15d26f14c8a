// `callward codex` with the real Codex CLI.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { MockUpstream } from "@callward/mock-upstream";
import { parse, stringify } from "smol-toml";
import { expect, test } from "vitest";
import { startBackend } from "../support/callward.js";
import { ACCOUNT_ID } from "../support/chatgpt-login.js";
import { EXEC_ARGS } from "../support/codex.js";
import { API_KEY, type CodexHome, createCodexHome } from "../support/codex-home.js";
import { launch, startCalling, startReplaying } from "../support/launcher.js";
import { appendToLedger } from "../support/ledger.js";

const providerAt = ({ url }: MockUpstream) => ({ name: "Other", base_url: url });

/** Runs one turn, in which the replayed command must run once. */
async function expectGuarded(home: CodexHome, args: string[] = [], env?: Record<string, string>) {
  const run = await launch(home, ["--", ...EXEC_ARGS, ...args, "Go ahead."], env);
  expect(run.code, run.stderr).toBe(0);
  expect(await home.readLedger()).toEqual(["a"]);
  expect(run.stderr).toMatch(
    /callward: \d+ turns \(\d+ completed\), 1 incident\.\n +1× fixed dedupe \(exec_command\)/,
  );
  expect(run.stderr).not.toContain('"rule":');
}

test.each([
  { name: "a custom provider", setup: {} },
  { name: "a custom provider on WebSocket", setup: { transport: "websocket" } },
  { name: "an API key and openai_base_url", setup: { provider: "built-in" } },
] as const)("works with $name, and leaves the config alone", async ({ setup }) => {
  const upstream = await startReplaying();
  const home = await createCodexHome({ baseUrl: upstream.url, ...setup });
  const readConfig = () => parse(readFileSync(join(home.path, "config.toml"), "utf8"));
  const before = readConfig();
  await expectGuarded(home);
  expect(upstream.turns.at(-1)?.headers.authorization).toBe(`Bearer ${API_KEY}`);
  // Codex itself may add that it trusts the project.
  expect(readConfig()).toMatchObject(before);
});

test.each(["chatgpt", "api-key"] as const)("a login by %s gets its own upstream", async (login) => {
  const [forKey, forLogin, bypass] = await Promise.all([
    startReplaying(),
    startReplaying(),
    startBackend(),
  ]);
  const home = await createCodexHome({ baseUrl: bypass.url, provider: "built-in", login });
  await expectGuarded(home, [], {
    CALLWARD_UPSTREAM: forKey.url,
    CALLWARD_CHATGPT_UPSTREAM: forLogin.url,
  });
  const [used, unused] = login === "chatgpt" ? [forLogin, forKey] : [forKey, forLogin];
  expect(used.turns.at(-1)?.headers["chatgpt-account-id"]).toBe(
    login === "chatgpt" ? ACCOUNT_ID : undefined,
  );
  expect([...unused.requests, ...bypass.requests]).toEqual([]);
});

test.each([
  { name: "a Codex profile", args: () => ["--profile", "work"] },
  {
    name: "the user's own -c",
    args: (url: string) => [
      "-cmodel_provider=mine",
      "--config=model_providers.mine.name=Mine",
      "-c",
      `model_providers.mine.base_url="${url}"`,
    ],
  },
])("follows a provider from $name", async ({ args }) => {
  const [upstream, usual] = await Promise.all([startReplaying(), startBackend()]);
  const home = await createCodexHome({ baseUrl: usual.url });
  const work = {
    model_provider: "llama.cpp",
    model_providers: { "llama.cpp": providerAt(upstream) },
  };
  writeFileSync(join(home.path, "work.config.toml"), stringify(work));
  await expectGuarded(home, args(upstream.url));
  expect(usual.requests).toEqual([]);
});

const SET_UPS = [
  { name: "a ChatGPT login", setup: { login: "chatgpt" } },
  { name: "a stored key", setup: { provider: "built-in" } },
  { name: "a provider's own key", setup: { transport: "websocket" } },
] as const;

const headersAt = ({ requests, upgrades }: MockUpstream): string =>
  JSON.stringify([...requests, ...upgrades].map(({ url, headers }) => [url, headers]));

test.each(SET_UPS)("$name does not follow to another upstream", async ({ setup }) => {
  const [own, other] = await Promise.all([startBackend(), startReplaying()]);
  const home = await createCodexHome({ baseUrl: own.url, ...setup });
  await expectGuarded(home, [], { CALLWARD_UPSTREAM: other.url, OPENAI_ORGANIZATION: "org-1" });
  expect(headersAt(other)).not.toMatch(new RegExp(`authorization|${ACCOUNT_ID}|org-1`));
  expect(other.turns.at(-1)?.headers["thread-id"]).toBeDefined();
});

test("a login goes to a known server if Codex's own config sends it there", async () => {
  const upstream = await startBackend({ backend: "litellm" });
  const home = await createCodexHome({ baseUrl: upstream.url, login: "chatgpt" });
  await launch(home, ["--upstream", `${upstream.url}/`, "--", ...EXEC_ARGS, "Go ahead."]);
  expect(upstream.turns.at(-1)?.headers["chatgpt-account-id"]).toBe(ACCOUNT_ID);
});

test.each([
  ...SET_UPS,
  { name: "the Ollama provider", setup: { config: { model_provider: "ollama" } } },
])("with $name, Codex spends a held key by a secret that goes no further", async ({ setup }) => {
  const upstream = await startReplaying();
  await expectGuarded(await createCodexHome({ baseUrl: upstream.url, ...setup }), [], {
    CALLWARD_UPSTREAM: upstream.url,
    CALLWARD_UPSTREAM_API_KEY: "held",
    CODEX_OSS_BASE_URL: upstream.url,
  });
  expect(upstream.turns.at(-1)?.headers.authorization).toBe("Bearer held");
  expect(headersAt(upstream)).not.toMatch(/callward-(run|token)|openai-project/);
});

test("under a secret, the user's project id reaches the backend and Codex's commands", async () => {
  const upstream = await startCalling(appendToLedger.byCommand("$OPENAI_PROJECT"));
  const home = await createCodexHome({ baseUrl: upstream.url, provider: "built-in" });
  await launch(home, ["--", ...EXEC_ARGS, "Go."], {
    CALLWARD_TOKEN: "t",
    OPENAI_PROJECT: "proj-1",
  });
  expect(await home.readLedger()).toEqual(["proj-1"]);
  expect(upstream.turns.at(-1)?.headers["openai-project"]).toBe("proj-1");
});

test("under a secret, a provider with a dot in its id keeps its own headers", async () => {
  const upstream = await startReplaying();
  const provider = { ...providerAt(upstream), env_http_headers: { "x-team": "TEAM" } };
  const config = { model_provider: "a.b", model_providers: { "a.b": provider } };
  const home = await createCodexHome({ baseUrl: upstream.url, config });
  await expectGuarded(home, [], { CALLWARD_TOKEN: "t", TEAM: "blue" });
  // The probes have them too.
  expect(new Set(upstream.turns.map(({ headers }) => headers["x-team"]))).toEqual(
    new Set(["blue"]),
  );
});

test("CODEX_API_KEY wins over a login, as it does in `codex exec`", async () => {
  const [forKey, other] = await Promise.all([startReplaying(), startBackend()]);
  await expectGuarded(await createCodexHome({ baseUrl: forKey.url, login: "chatgpt" }), [], {
    CALLWARD_UPSTREAM: forKey.url,
    CALLWARD_CHATGPT_UPSTREAM: other.url,
    CODEX_API_KEY: API_KEY,
  });
  expect(forKey.turns.at(-1)?.headers.authorization).toBe(`Bearer ${API_KEY}`);
});

test("-m before -- chooses Codex's model", async () => {
  const upstream = await startBackend();
  const home = await createCodexHome({ baseUrl: upstream.url });
  const run = await launch(home, ["-m", "chosen-model", "--", ...EXEC_ARGS, "Go ahead."]);
  expect(run.code, run.stderr).toBe(0);
  expect(run.stderr).toContain("1 turn (1 completed)");
  expect(new Set(upstream.turns.map(({ body }) => body.model))).toEqual(new Set(["chosen-model"]));
});

test("follows a built-in local provider", async () => {
  const upstream = await startReplaying();
  const home = await createCodexHome({
    baseUrl: upstream.url,
    config: { model_provider: "ollama" },
  });
  await expectGuarded(home, [], { CODEX_OSS_BASE_URL: upstream.url });
});

test("--oss still reaches Ollama's own API, and Codex's failure is passed on", async () => {
  const upstream = await startBackend();
  const home = await createCodexHome({ baseUrl: upstream.url });
  const args = ["--", ...EXEC_ARGS, "--oss", "--local-provider", "ollama", "Go ahead."];
  const run = await launch(home, args, { CODEX_OSS_BASE_URL: upstream.url });
  expect(upstream.requests.map(({ url }) => url)).toEqual(
    expect.arrayContaining(["/v1/models", "/api/tags"]),
  );
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining("OSS setup failed") });
});

test("a client token and proxy variables do not break it", async () => {
  const [upstream, trap] = await Promise.all([startReplaying(), startBackend()]);
  await expectGuarded(await createCodexHome({ baseUrl: upstream.url, provider: "built-in" }), [], {
    CALLWARD_TOKEN: "token-for-tests",
    HTTP_PROXY: trap.origin,
    HTTPS_PROXY: trap.origin,
    NO_PROXY: "intranet.invalid",
  });
  expect(trap.requests).toEqual([]);
});

test.each([
  { args: [], env: { PATH: "" }, says: "cannot run codex: it was not found on PATH; install" },
  { args: ["-c", "model_provider=nope"], env: {}, says: 'declares no provider "nope"' },
  {
    args: ["-c", "model_provider=p", "-c", "model_providers.p.name=P"],
    env: {},
    says: '"p" has no base_url',
  },
  {
    args: [
      "-c",
      "model_provider=amazon-bedrock",
      "-c",
      "model_providers.amazon-bedrock.aws.region=r",
    ],
    env: { CALLWARD_UPSTREAM: "http://127.0.0.1:9/v1" },
    says: '"amazon-bedrock" has no base_url',
  },
  { args: ["--oss"], env: {}, says: "--oss needs --local-provider" },
  { args: ["-p", "broken"], env: {}, says: "broken.config.toml:2:" },
])("says: $says", async ({ args, env, says }) => {
  const home = await createCodexHome({ baseUrl: (await startBackend()).url });
  writeFileSync(join(home.path, "broken.config.toml"), 'model = "m"\nmodel_provider = ?');
  const run = await launch(home, ["--", ...args, "--version"], env);
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(says) });
});
