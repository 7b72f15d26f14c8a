// Which backend is tested, and which key it may be sent.
import { asText } from "@callward/core/internal";
import type { ProxyConfig, UpstreamConfig } from "@callward/proxy";
import { UsageError } from "../exit.js";
import { type AgentRoute, routeAgent } from "../launch/agent-route.js";
import type { Launcher } from "../launch/launcher.js";
import { Scratch } from "../launch/scratch.js";
import { readCodexArgs } from "../launch/codex-args.js";
import { type CodexConfig, readCodexConfig } from "../launch/codex-config.js";
import { adoptCodexNetwork, codexVariable } from "../launch/codex-env.js";
import { accessTo } from "../launch/codex-provider.js";
import { localProviderUrl } from "../launch/codex-route.js";
import { adoptUpstream, upstreamOf } from "../launch/settings.js";
import { trimmed } from "../lenient.js";
import { loadSettings } from "../settings.js";
import { type Client, CLIENTS, CODEX } from "./clients.js";
import type { DoctorFlags } from "./flags.js";

export interface Target {
  /** As `callward codex` would have them, and so without what Codex itself adds to a request. */
  readonly settings: ProxyConfig;
  /** Where the probes go, with their key and headers. */
  readonly upstream: UpstreamConfig;
  readonly client: Client;
  readonly model: string | undefined;
  /** The variable that the key came from. */
  readonly keyVariable?: string | undefined;
  readonly isCodexProvider: boolean;
}

const withKey = (upstream: UpstreamConfig, apiKey: string): UpstreamConfig => ({
  ...upstream,
  apiKey,
  apiKeyFile: undefined,
});

/** The agent's config is read only if callward's own settings name no upstream. */
export async function findTarget(flags: DoctorFlags): Promise<Target> {
  const { apiKeyEnv } = flags;
  const model = flags.model?.trim();
  if (model === "") throw new UsageError("--model: expected a name, but it is empty");
  const client = clientNamed(flags.agent ?? CODEX.name);
  const own = loadSettings(flags);
  const key = apiKeyEnv === undefined ? undefined : keyIn(apiKeyEnv, "--api-key-env");
  if (upstreamOf(own).url !== undefined) {
    const upstream = key ? withKey(upstreamOf(own), key) : upstreamOf(own);
    const settings = { ...own, upstream };
    return { settings, upstream, client, model, keyVariable: apiKeyEnv, isCodexProvider: false };
  }
  if (client.load) {
    const route = await routeOf((await client.load()).launcher, own, model);
    const upstream = key ? withKey(upstreamOf(route.settings), key) : upstreamOf(route.settings);
    const found = { settings: route.settings, model: model ?? route.provider.model };
    return { ...found, upstream, client, keyVariable: apiKeyEnv, isCodexProvider: false };
  }

  adoptCodexNetwork();
  const config = await readCodexConfig(readCodexArgs([]));
  const { settings, upstream = upstreamOf(settings), envKey } = providerIn(config, own);
  const apiKey = key ?? (envKey && keyIn(envKey, "Codex's env_key", codexVariable(envKey)));
  if (!upstream.url && !apiKey && !upstream.apiKey && !upstream.apiKeyFile) {
    throw new UsageError(
      "Codex uses OpenAI with its own login, which doctor never reads; give --upstream URL, or --api-key-env NAME to test OpenAI",
    );
  }
  return {
    settings,
    upstream: apiKey ? withKey(upstream, apiKey) : upstream,
    client,
    model: model ?? asText(config("model")),
    keyVariable: apiKeyEnv ?? envKey,
    isCodexProvider: true,
  };
}

/** The backend that the agent's launcher would guard. The agent's own key is never read. */
async function routeOf(
  launcher: Launcher,
  own: ProxyConfig,
  model: string | undefined,
): Promise<AgentRoute> {
  const scratch = new Scratch();
  try {
    const start = { args: model ? ["--model", model] : [], model, upstream: undefined, scratch };
    return await routeAgent(launcher, start, own, false);
  } finally {
    scratch.remove();
  }
}

function clientNamed(name: string): Client {
  const client = CLIENTS.find((each) => each.name === name.trim().toLowerCase());
  if (client) return client;
  throw new UsageError(`--agent: expected one of ${CLIENTS.map((each) => each.name).join(", ")}`);
}

function providerIn(
  config: CodexConfig,
  own: ProxyConfig,
): { settings: ProxyConfig; upstream?: UpstreamConfig; envKey?: string | undefined } {
  const id = asText(config("model_provider")) ?? "openai";
  const localUrl = localProviderUrl(id);
  if (localUrl) return { settings: adoptUpstream(own, localUrl, "CODEX_OSS_BASE_URL") };
  if (id === "openai") {
    const url = trimmed(config("openai_base_url"));
    return { settings: adoptUpstream(own, url, "Codex's openai_base_url") };
  }

  const url = trimmed(config("model_providers", id, "base_url"));
  if (!url) throw new UsageError(`Codex's provider "${id}" has no base_url; give --upstream URL`);
  const settings = adoptUpstream(own, url, `Codex's model_providers.${id}.base_url`);
  const { envKey, ...added } = accessTo(id, config);
  return { settings, upstream: { url, ...added }, envKey };
}

function keyIn(variable: string, source: string, value = process.env[variable]): string {
  const key = value?.trim();
  if (key && /^[\x20-\x7e]+$/.test(key)) return key;
  if (key) throw new UsageError(`${source}: expected one line of ASCII text in ${variable}`);
  // What does not look like a name may be the key itself, given by mistake.
  const isName = /^[A-Z_][A-Z\d_]*$/.test(variable);
  throw new UsageError(
    isName
      ? `${source} names the variable ${variable}, which is empty or not set`
      : `${source}: expected the name of a variable that is set, such as OPENAI_API_KEY`,
  );
}
