import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "smol-toml";
import { onTestFinished } from "vitest";
import { madeUpLogin, startAccountService } from "./chatgpt-login.js";
import { LEDGER_FILE } from "./ledger.js";

/** Codex picks its tool dialect by the start of the model's name. */
export const MODELS = { classic: "gpt-5.5", codeMode: "gpt-6.3-astra" } as const;

/** The bearer token that Codex sends unless it has a ChatGPT login. */
export const API_KEY = "key-for-tests";

/** How Codex is set up. */
export interface CodexOptions {
  /** Where model traffic goes. Required, so that no test can fall back on OpenAI's servers. */
  readonly baseUrl: string;
  /** Default: `MODELS.classic`. */
  readonly model?: string;
  /** Default: `sse`. The built-in provider ignores this and always tries WebSocket first. */
  readonly transport?: "sse" | "websocket";
  /** Default: `api-key`. `chatgpt` implies the built-in provider, and zstd bodies over HTTP. */
  readonly login?: "api-key" | "chatgpt";
  /** `custom` (the default) declares a provider; `built-in` sets `openai_base_url`. */
  readonly provider?: "custom" | "built-in";
  /** Attaches the MCP server `ledger`, with the tools `record({ line })` and `read()`. */
  readonly mcp?: boolean;
  /** Top-level keys to add to `config.toml`, or to replace in it. */
  readonly config?: Readonly<Record<string, unknown>>;
}

/** A place for Codex to run that shares nothing with the user's own. */
export interface CodexHome {
  /** `CODEX_HOME`. */
  readonly path: string;
  /** The working directory, which holds the ledger. */
  readonly cwd: string;
  /** The whole environment for Codex, or for a program that launches it. */
  readonly env: Readonly<Record<string, string>>;
  /** The lines that side effects have left so far. */
  readonly readLedger: () => Promise<string[]>;
}

// Everything that would make Codex reach beyond loopback, wait for a person or read their shell.
const SELF_CONTAINED = {
  allow_login_shell: false,
  analytics: { enabled: false },
  approval_policy: "never",
  check_for_update_on_startup: false,
  cli_auth_credentials_store: "file",
  features: {
    apps: false,
    plugins: false,
    remote_plugin: false,
    shell_snapshot: false,
    tool_suggest: false,
  },
  feedback: { enabled: false },
  otel: { exporter: "none", metrics_exporter: "none", trace_exporter: "none" },
  sandbox_mode: "danger-full-access",
};

/** Sets up a temporary home for Codex, which is removed when the current test ends. */
export async function createCodexHome(options: CodexOptions): Promise<CodexHome> {
  if (new URL(options.baseUrl).hostname !== "127.0.0.1") {
    throw new Error(`Tests run Codex against 127.0.0.1 only, not ${options.baseUrl}.`);
  }
  const root = await mkdtemp(join(tmpdir(), "callward-codex-"));
  onTestFinished(() => rm(root, { recursive: true, force: true, maxRetries: 10 }));
  const accounts = await startAccountService();
  onTestFinished(accounts.close);

  const path = join(root, "home");
  const cwd = join(root, "project");
  const ledger = join(cwd, LEDGER_FILE);
  const config = {
    ...SELF_CONTAINED,
    model: options.model ?? MODELS.classic,
    chatgpt_base_url: accounts.url,
    projects: { [cwd]: { trust_level: "trusted" } },
    ...providerConfig(options),
    ...(options.mcp && mcpConfig(ledger)),
    ...options.config,
  };
  const auth =
    options.login === "chatgpt"
      ? madeUpLogin()
      : JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: API_KEY });
  await Promise.all([mkdir(path), mkdir(cwd)]);
  await Promise.all([
    writeFile(join(path, "config.toml"), stringify(config)),
    writeFile(join(path, "auth.json"), auth),
    writeFile(ledger, ""),
  ]);

  return {
    path,
    cwd,
    env: { PATH: process.env.PATH ?? "", HOME: path, CODEX_HOME: path, TEST_BACKEND_KEY: API_KEY },
    readLedger: async () => (await readFile(ledger, "utf8")).split("\n").filter(Boolean),
  };
}

function providerConfig({ baseUrl, transport, login, provider }: CodexOptions): object {
  // Codex compresses requests only for its built-in provider.
  if (provider === "built-in" || login === "chatgpt") return { openai_base_url: baseUrl };
  const test = {
    name: "Test backend",
    base_url: baseUrl,
    env_key: "TEST_BACKEND_KEY",
    supports_websockets: transport === "websocket",
  };
  return { model_provider: "test", model_providers: { test } };
}

function mcpConfig(ledger: string): object {
  const script = fileURLToPath(new URL("ledger-server.js", import.meta.url));
  return {
    mcp_servers: { ledger: { command: process.execPath, args: [script, ledger], required: true } },
  };
}
