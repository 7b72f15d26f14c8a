import type { ProxyConfig, UpstreamConfig } from "@callward/proxy";
import { isOpenAi, isSameBackend, OPENAI_URL } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import { trimmed } from "../lenient.js";
import { tell } from "../terminal.js";
import type { CodexArgs } from "./codex-args.js";
import type { CodexConfig } from "./codex-config.js";
import { codexVariable } from "./codex-env.js";
import { accessTo, type ProviderAccess } from "./codex-provider.js";
import {
  type Redirect,
  redirectBuiltIn,
  redirectDeclared,
  redirectLocal,
} from "./codex-redirect.js";
import { tellOfDetour } from "./detour.js";
import type { Access } from "./launch.js";
import { adoptUpstream, loginUrlOf, upstreamOf } from "./settings.js";
import spawn from "cross-spawn";

/** Where the proxy sends Codex's requests, and how Codex is made to send them to the proxy. */
export interface CodexRoute {
  /** The id of Codex's provider. */
  readonly provider: string;
  /** The base URL at which the requests end. */
  readonly backend: string;
  readonly settings: ProxyConfig;
  /** The prefix of the proxy that Codex is sent to. */
  readonly prefix: string;
  /** Codex's credentials go only to the backend that its own config sends them to. */
  readonly clientCredentials: "forward" | "withhold";
  readonly redirect: (access: Access) => Redirect;
  /** The API as Codex's requests reach it, but for a login, which callward never reads. */
  readonly api: UpstreamConfig;
}

const API_PREFIX = "/v1";
const LOGIN_PREFIX = "/backend-api/codex";
const LOCAL_PORTS = new Map([
  ["ollama", "11434"],
  ["lmstudio", "1234"],
]);
const LOGIN_TIMEOUT_MS = 30_000;

/** The id of the provider that a new thread gets. `undefined` if Codex would ask. */
export const providerOf = (args: CodexArgs, config: CodexConfig): string | undefined =>
  args.isOss
    ? (args.localProvider ?? trimmed(config("oss_provider")))
    : (trimmed(config("model_provider")) ?? "openai");

const baseUrlKeys = (id: string): string[] =>
  id === "openai" ? ["openai_base_url"] : ["model_providers", id, "base_url"];

/** Where Codex alone would send this provider's requests. */
export const ownBackendOf = (id: string, config: CodexConfig): string =>
  localProviderUrl(id) ?? trimmed(config(...baseUrlKeys(id))) ?? OPENAI_URL;

/**
 * Finds the provider that Codex will use, and changes only its URL, so that its login, its headers
 * and its saved sessions stay its own. `chatgpt_base_url` is not changed: if it pointed at the
 * proxy, Codex would send its model requests elsewhere.
 */
export function routeCodex(args: CodexArgs, config: CodexConfig, own: ProxyConfig): CodexRoute {
  const id = providerOf(args, config);
  if (id === undefined) {
    throw new UsageError(
      "--oss needs --local-provider ollama or lmstudio here, to find the upstream",
    );
  }
  const localUrl = localProviderUrl(id);
  if (localUrl) return routeLocal(id, localUrl, own);

  const isBuiltIn = id === "openai";
  if (!isBuiltIn && config("model_providers", id) === undefined) {
    throw new UsageError(`Codex's config declares no provider "${id}" in [model_providers]`);
  }
  const keys = baseUrlKeys(id);
  const baseUrl = trimmed(config(...keys));
  const canLogIn = isBuiltIn || config("model_providers", id, "requires_openai_auth") === true;
  // Codex works out the address of some providers by itself, such as Bedrock's from a region. Only
  // a provider that takes OpenAI's credentials is known to mean OpenAI.
  const isAws =
    id.startsWith("amazon-bedrock") || config("model_providers", id, "aws") !== undefined;
  if (baseUrl === undefined && (isAws || (!canLogIn && upstreamOf(own).url === undefined))) {
    const cure = isAws
      ? "set it and use a bearer token, since an AWS signature does not survive a proxy"
      : "set it, or give callward --upstream";
    throw new UsageError(
      `Codex's provider "${id}" has no base_url, so callward cannot tell where its requests go; ${cure}`,
    );
  }
  const settings = adoptUpstream(own, baseUrl, `Codex's ${keys.join(".")}`);
  const prefixMatters =
    upstreamOf(settings).url === undefined || settings.chatgptUpstream !== undefined;
  const prefix = canLogIn && prefixMatters && usesChatGptLogin(args) ? LOGIN_PREFIX : API_PREFIX;
  const loginUrl = prefix === LOGIN_PREFIX ? loginUrlOf(settings) : undefined;
  const url = loginUrl ?? upstreamOf(settings).url;
  const isOwnBackend = url === undefined || (baseUrl ? isSameBackend(baseUrl, url) : isOpenAi(url));
  if (!isOwnBackend && !loginUrl) {
    tellOfDetour(`Codex's provider "${id}"`, url, upstreamOf(settings));
  }
  return {
    provider: id,
    backend: url ?? OPENAI_URL,
    settings,
    prefix,
    clientCredentials: isOwnBackend ? "forward" : "withhold",
    api:
      isOwnBackend && !isBuiltIn
        ? withAccess(upstreamOf(settings), accessTo(id, config))
        : upstreamOf(settings),
    redirect: (access) =>
      isBuiltIn ? redirectBuiltIn(access, prefix, config) : redirectDeclared(access, prefix, id),
  };
}

function withAccess(
  own: UpstreamConfig,
  { headers, query, envKey }: ProviderAccess,
): UpstreamConfig {
  const apiKey = own.apiKeyFile
    ? undefined
    : (own.apiKey ?? trimmed(envKey && codexVariable(envKey)));
  return {
    ...own,
    apiKey,
    headers: { ...headers, ...own.headers },
    query: { ...query, ...own.query },
  };
}

/** The base URL of Codex's provider for Ollama or LM Studio. `undefined` for any other. */
export function localProviderUrl(id: string): string | undefined {
  const { CODEX_OSS_BASE_URL: url, CODEX_OSS_PORT: ownPort } = process.env;
  const port = LOCAL_PORTS.get(id);
  return port && (trimmed(url) ?? `http://localhost:${trimmed(ownPort) ?? port}/v1`);
}

/**
 * Routes Ollama and LM Studio. Codex calls their `/api/…` paths as well as `/v1`, so the upstream
 * is the server's root.
 */
function routeLocal(id: string, usual: string, own: ProxyConfig): CodexRoute {
  const settings = adoptUpstream(own, usual, "CODEX_OSS_BASE_URL");
  const [, url = "", version = ""] =
    /^(.*?)(\/v1)?\/*$/s.exec(upstreamOf(settings).url ?? "") ?? [];
  const upstream = { ...upstreamOf(settings), url };
  const isOwnBackend = isSameBackend(usual, url);
  if (!isOwnBackend) tellOfDetour(`Codex's provider "${id}"`, url, upstream);
  return {
    provider: id,
    backend: url + version,
    settings: { ...settings, upstream, chatgptUpstream: undefined },
    prefix: LOGIN_PREFIX,
    clientCredentials: isOwnBackend ? "forward" : "withhold",
    api: { ...upstream, url: url + version },
    // Codex strips every trailing `/v1` to reach `/api/…`, which would take it outside the
    // proxy's `/v1` prefix. It leaves the login prefix alone.
    redirect: (access) => redirectLocal(access, LOGIN_PREFIX + version, id),
  };
}

/** Runs `codex login status`: the login may be in a keyring, and callward should not read it. */
function usesChatGptLogin({ isExec }: CodexArgs): boolean {
  if (isExec && process.env.CODEX_API_KEY) return false;
  const { stdout, stderr } = spawn.sync("codex", ["login", "status"], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "pipe"],
    timeout: LOGIN_TIMEOUT_MS,
  });
  const status = `${stdout}${stderr}`;
  if (!/Not logged in/i.test(status)) return /using ChatGPT/i.test(status);
  tell("Codex is not logged in. If you now give it an API key, start it again afterwards.");
  return true;
}
