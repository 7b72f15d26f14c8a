// `callward claude`, `opencode`, `pi`, `qwen` and `cline`, each with a stand-in for its agent.
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { JsonObject } from "@callward/core/internal";
import { describe, expect, test } from "vitest";
import { callward, folderWith } from "./support/callward.js";
import { invoke } from "./support/in-process.js";
import { NO_VENDORS, startRecorder } from "./support/recorder.js";

const STAND_IN = fileURLToPath(new URL("support/stand-in-agent.js", import.meta.url));
const NOWHERE = "http://127.0.0.1:9/v1";

interface Setup {
  /** In the user's home, whose `work` is the working directory. */
  readonly files?: Record<string, string | object>;
  readonly env?: Record<string, string>;
  readonly flags?: string[];
  readonly args?: string[];
}

interface Report {
  readonly url: string;
  readonly args: string[];
  readonly env: Record<string, string>;
  readonly settings: JsonObject;
  readonly status: number;
  /** The status of the same request without the run's secret. */
  readonly stranger?: number;
}

async function launch(name: string, { files, env, flags = [], args = [] }: Setup, start = invoke) {
  const home = folderWith({ "work/README": "", ...files });
  const tmp = folderWith();
  const bin = folderWith({
    [name]: `#!/bin/sh\nexec "${process.execPath}" "${STAND_IN}" ${name} "$@"\n`,
  });
  chmodSync(join(bin, name), 0o755);
  const contents = (): string[] =>
    readdirSync(home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => entry.name + readFileSync(join(entry.parentPath, entry.name), "utf8"));
  const before = contents();
  const run = await start([name, "--store", "memory", ...flags, "--", ...args], {
    cwd: join(home, "work"),
    env: { HOME: home, XDG_STATE_HOME: home, TMPDIR: tmp, PATH: bin, ...NO_VENDORS, ...env },
  });
  expect([contents(), readdirSync(tmp)]).toEqual([before, []]);
  return { ...run, home, ...(JSON.parse(run.stdout || "{}") as Report) };
}

const claudeAt = (url: string, more = {}) => ({
  env: { ANTHROPIC_BASE_URL: url.replace(/\/v1$/, ""), ...more },
});
const opencodeWith = (config: object, answers = {}): Setup => ({
  env: { ANSWERS: JSON.stringify({ debug: JSON.stringify(config), models: "", ...answers }) },
});
const opencodeAt = (baseURL: string) => ({
  npm: "@ai-sdk/openai-compatible",
  options: { baseURL },
  models: { tiny: {} },
});
const catalogOf = (...apis: object[]): string =>
  apis.map((api) => `hosted/tiny\n${JSON.stringify({ id: "tiny", api }, null, 2)}`).join("\n");
const piWith = (...models: object[]): Setup => {
  const usual = { provider: "local", id: "tiny", api: "openai-completions", baseUrl: NOWHERE };
  return { env: { MODELS: JSON.stringify(models.map((model) => ({ ...usual, ...model }))) } };
};
const qwenAt = (baseUrl: string, more = {}) => ({
  security: { auth: { selectedType: "openai" } },
  model: { name: "tiny" },
  modelProviders: { openai: [{ id: "tiny", baseUrl }] },
  ...more,
});
const qwenWith = (settings: object): Setup => ({ files: { ".qwen/settings.json": settings } });
const clineWith = (id: string, settings: object): Setup => ({
  files: {
    ".cline/data/settings/providers.json": {
      lastUsedProvider: id,
      providers: { [id]: { settings }, cline: { settings: { auth: { refreshToken: "login" } } } },
    },
  },
});

const CHAT = "/v1/chat/completions";
const KEYS = "Bearer users-key users-key";

describe.each<[string, string, (url: string) => Setup]>([
  [
    "claude",
    "/v1/messages?beta=true",
    (url) => ({ files: { ".claude/settings.json": claudeAt(url) }, ...claudeAt(NOWHERE) }),
  ],
  [
    "opencode",
    CHAT,
    (url) => opencodeWith({ model: "local/tiny", provider: { local: opencodeAt(url) } }),
  ],
  ["pi", CHAT, (baseUrl) => piWith({ baseUrl })],
  ["qwen", CHAT, (url) => ({ ...qwenWith(qwenAt(url)), env: { OPENAI_BASE_URL: NOWHERE } })],
  ["cline", CHAT, (baseUrl) => clineWith("openai-compatible", { baseUrl })],
])("callward %s", (name, path, usersSetup) => {
  test("guards the agent on its own backend, with its own key", async () => {
    const own = await startRecorder();
    const run = await launch(name, { ...usersSetup(own.url), args: ["a prompt"] }, callward);
    expect(own.posts).toEqual([`${path} ${KEYS}`]);
    expect([run.code, run.args.at(-1)]).toEqual([7, "a prompt"]);
    expect(run.stderr).toMatch(/the status page is at http:.*1 turn \(1 completed\)/s);
  });

  test("sends another upstream none of the agent's keys", async () => {
    const [own, other] = await Promise.all([startRecorder(), startRecorder()]);
    const run = await launch(name, { ...usersSetup(own.url), flags: ["--upstream", other.url] });
    expect([own.posts, other.posts]).toEqual([[], [path]]);
    expect(run.stderr).toContain("without the key or login of");
  });

  test("spends a held key only for the agent, whose arguments lack the secret", async () => {
    const own = await startRecorder();
    const setup = usersSetup(own.url);
    const env = { ...setup.env, CALLWARD_UPSTREAM_API_KEY: "held-key" };
    const run = await launch(name, { ...setup, env, flags: ["--upstream", own.url] });
    expect(own.posts).toEqual([`${path} Bearer held-key`]);
    expect([run.status, run.stranger]).toEqual([200, 401]);
    expect(run.args.join() + run.stderr).not.toMatch(/callward-run-[\da-f]{64}/);
  });

  test("says how to install an agent that is missing", async () => {
    const setup = usersSetup(NOWHERE);
    const run = await launch(name, { ...setup, env: { ...setup.env, PATH: folderWith() } });
    expect(run.code).toBe(2);
    expect(run.stderr).toContain(`cannot run ${name}: it was not found on PATH; install it with`);
  });
});

test.each<[string, Setup]>([
  ["claude", {}],
  ["opencode", opencodeWith({})],
  ["pi", piWith()],
  ["pi", piWith({ id: "tiny-hosted" })],
  ["qwen", {}],
  ["cline", clineWith("ollama", {})],
])("%s needs no set-up for a server and a model that are named", async (name, setup) => {
  const server = await startRecorder();
  const run = await launch(name, { ...setup, flags: ["--upstream", server.url, "-m", "tiny"] });
  expect(server.posts).toEqual([name === "claude" ? "/v1/messages?beta=true" : CHAT]);
  expect(JSON.stringify([run.settings, run.env])).toContain("callward-placeholder");
});

test("an agent's help needs no provider", async () => {
  const run = await launch("cline", { args: ["--help"] });
  expect(run).toMatchObject({ code: 0, args: ["--help"], stderr: "" });
});

const hosted = (...apis: object[]): Setup =>
  opencodeWith({ model: "hosted/tiny" }, { models: catalogOf(...apis) });
const ASKS_TRUST = {
  security: { auth: { selectedType: "openai" }, folderTrust: { enabled: true } },
};

test.each<[string, string, Setup]>([
  ["claude", "CLAUDE_CODE_USE_BEDROCK", { env: { CLAUDE_CODE_USE_BEDROCK: "1" } }],
  [
    "claude",
    "CLAUDE_CODE_USE_VERTEX",
    { files: { ".claude/settings.json": { env: { CLAUDE_CODE_USE_VERTEX: true } } } },
  ],
  ["claude", "`claude --bg`", { args: ["--bg"] }],
  ["claude", "may not trust", { files: { "work/.claude/settings.json": claudeAt(NOWHERE) } }],
  ["claude", "expected a base URL", claudeAt("planted")],
  ["claude", "cannot tell where", { env: { ANTHROPIC_PROFILE: "work" } }],
  [
    "claude",
    "settings.json:2:8: invalid",
    { files: { ".claude/settings.json": '{\n"env": planted' } },
  ],
  ["claude", "InvalidCommentToken", { files: { ".claude/settings.json": "// mine\n{}" } }],
  ["claude", "expected a JSON object", { files: { ".claude/settings.json": "[]" } }],
  ["claude", "own.json: no such file", { args: ["--settings", "own.json"] }],
  ["opencode", "name no model", opencodeWith({})],
  ["opencode", "does not know the model", hosted()],
  ["opencode", "@ai-sdk/google", hosted({ npm: "@ai-sdk/google" })],
  ["opencode", "cannot tell where", hosted({ npm: "@ai-sdk/groq" })],
  ["opencode", "several backends", hosted({ npm: "a", url: NOWHERE }, { url: `${NOWHERE}/b` })],
  [
    "opencode",
    "ChatGPT login",
    opencodeWith(
      { model: "openai/tiny" },
      { models: catalogOf({ npm: "@ai-sdk/openai" }), auth: "OpenAI oauth" },
    ),
  ],
  ["opencode", "`opencode --attach`", { args: ["run", "--attach=http://127.0.0.1:9"] }],
  ["pi", "no model to use", piWith()],
  ["pi", "google-vertex", piWith({ api: "google-vertex" })],
  ["pi", "several backends", piWith({}, { baseUrl: `${NOWHERE}/b` })],
  ["qwen", "no provider", {}],
  ["qwen", '"gemini"', { args: ["--auth-type", "gemini"] }],
  ["qwen", "container", { env: { QWEN_SANDBOX: "docker" } }],
  [
    "qwen",
    "may not trust",
    { files: { ".qwen/settings.json": ASKS_TRUST, "work/.env": `OPENAI_BASE_URL=${NOWHERE}` } },
  ],
  ["cline", "needs a login", {}],
  ["cline", '"ollama" uses an API', clineWith("ollama", { baseUrl: NOWHERE })],
  ["cline", "CLINE_DATA_DIR", { args: ["--data-dir", "own"] }],
  ["cline", "`cline auth`", { args: ["auth"] }],
])("%s does not start, and says %j", async (name, words, setup) => {
  const { code, stdout, stderr } = await launch(name, setup);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(words);
  expect(stderr).not.toContain("planted");
});

test.each<[string, string, (url: string) => Setup]>([
  ["claude", "a variable", (url) => claudeAt(url, { CLAUDE_CODE_USE_BEDROCK: "0" })],
  [
    "claude",
    "anthropic_upstream",
    (url) => claudeAt(url, { CALLWARD_UPSTREAM: NOWHERE, CALLWARD_ANTHROPIC_UPSTREAM: url }),
  ],
  [
    "claude",
    "a project's file and --upstream, with no /v1",
    (url) => ({
      files: { "work/.claude/settings.json": claudeAt(url) },
      flags: ["--upstream", new URL(url).origin],
    }),
  ],
  [
    "claude",
    "a variable, if the project's file is left out",
    (url) => ({
      ...claudeAt(url),
      files: { "work/.claude/settings.json": claudeAt(NOWHERE) },
      args: ["--setting-sources=user", "--", "--bg"],
    }),
  ],
  ["opencode", "its catalog", (url) => hosted({ npm: "@ai-sdk/openai-compatible", url })],
  [
    "opencode",
    "the model of an agent",
    (url) => ({
      ...opencodeWith({
        model: "other/tiny",
        agent: { plan: { model: "local/tiny" } },
        provider: { other: opencodeAt(NOWHERE), local: opencodeAt(url) },
      }),
      args: ["--agent", "plan"],
    }),
  ],
  [
    "opencode",
    "the model last used",
    (url) => ({
      ...opencodeWith({ provider: { other: opencodeAt(NOWHERE), local: opencodeAt(url) } }),
      files: { "opencode/model.json": { recent: [{ providerID: "local", modelID: "tiny" }] } },
    }),
  ],
  [
    "pi",
    "a Messages model",
    (url) => piWith({ api: "anthropic-messages", baseUrl: new URL(url).origin }),
  ],
  [
    "qwen",
    "a file with a BOM, CRLF, comments and a variable",
    (url) => ({
      files: { ".qwen/settings.json": `\uFEFF// mine\r\n${JSON.stringify(qwenAt("${OWN}"))}\r\n` },
      env: { OWN: url },
    }),
  ],
  [
    "qwen",
    "a project's .env",
    (url) => ({ files: { "work/.env": `OPENAI_BASE_URL=${url}\nOPENAI_API_KEY=k` } }),
  ],
  ["qwen", "its flag", (url) => ({ args: ["--auth-type=openai", "--openai-base-url", url] })],
  [
    "qwen",
    "its older setting",
    (baseUrl) => qwenWith({ security: { auth: { selectedType: "openai", baseUrl } } }),
  ],
  [
    "cline",
    "the provider that is named",
    (baseUrl) => ({
      files: {
        "own/data/settings/providers.json": { providers: { lmstudio: { settings: { baseUrl } } } },
      },
      args: ["--config", "../own", "-P", "lmstudio"],
    }),
  ],
])("%s finds its backend by %s", async (name, _, usersSetup) => {
  const own = await startRecorder();
  const { stderr } = await launch(name, usersSetup(own.url));
  expect(own.posts, stderr).toEqual([expect.stringMatching(`^/v1/(chat|messages)\\S* ${KEYS}$`)]);
  expect(stderr).toContain("1 turn (1 completed)");
});

describe("what the user has set stays in force", () => {
  test("Claude Code's --settings, with the paths in their permissions", async () => {
    const deny = ["Read(/secrets/**)", "Read(//etc/**)", "Read(./.env)", "Bash(/bin/rm *)"];
    const own = { ...claudeAt((await startRecorder()).url, { A: "1" }), permissions: { deny } };
    const run = await launch("claude", {
      files: { "own.json": own },
      args: ["--settings", "../own.json"],
    });
    expect(run.args).toEqual(["--settings", expect.stringContaining("callward-run-")]);
    expect(run.settings).toMatchObject({
      env: { A: "1" },
      permissions: { deny: deny.with(0, `Read(/${run.home}/secrets/**)`) },
    });
  });

  test("opencode's variable", async () => {
    const local = opencodeAt((await startRecorder()).url);
    const content = { share: "disabled", provider: { local: { options: { timeout: 5 } } } };
    const { env } = opencodeWith({ provider: { local } });
    const run = await launch("opencode", {
      env: { ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify(content) },
    });
    expect(run.settings).toMatchObject({ ...content, model: "local/tiny" });
  });

  test("qwen-code's system file, and its models on other backends", async () => {
    const other = { id: "large", baseUrl: NOWHERE };
    const settings = qwenAt((await startRecorder()).url);
    settings.modelProviders.openai.push(other);
    const system = { tools: { exclude: ["web_fetch"] } };
    const run = await launch("qwen", {
      files: { ".qwen/settings.json": settings, "etc/settings.json": system },
      env: { QWEN_CODE_SYSTEM_SETTINGS_PATH: "../etc/settings.json" },
    });
    expect(run.settings).toMatchObject({ ...system, modelProviders: { openai: [{}, other] } });
    expect(run.env.QWEN_CODE_SYSTEM_DEFAULTS_PATH).toBe("../etc/system-defaults.json");
    expect(run.env).not.toHaveProperty("OPENAI_BASE_URL");
  });

  test("Cline's key and model, but no login is copied", async () => {
    const kept = { apiKey: "users-key", model: "tiny" };
    const baseUrl = (await startRecorder()).url;
    const run = await launch("cline", clineWith("openai-compatible", { ...kept, baseUrl }));
    expect(run.settings.providers).toEqual({
      "openai-compatible": expect.objectContaining({ settings: expect.objectContaining(kept) }),
    });
  });
});

const TOKEN = { ANTHROPIC_AUTH_TOKEN: "users-key" };

test.each<[string, object, string[], string | undefined]>([
  ["on a local server", TOKEN, [], "0"],
  ["on one that callward knows", {}, ["--profile", "llama.cpp"], "0"],
  ["as the user has set it", { ...TOKEN, CLAUDE_CODE_ATTRIBUTION_HEADER: "1" }, [], "1"],
  ["not where a login may be passed on", {}, [], undefined],
  ["not in a dry run", TOKEN, ["--dry-run"], undefined],
])("Claude Code's prompt is kept steady: %s", async (_, env, flags, expected) => {
  const run = await launch("claude", { ...claudeAt((await startRecorder()).url, env), flags });
  expect(run.env.CLAUDE_CODE_ATTRIBUTION_HEADER).toBe(expected);
});
