import type { ProxyConfig } from "@callward/proxy";
import spawn from "cross-spawn";
import { UsageError } from "../exit.js";
import { trimmed } from "../lenient.js";
import { tell } from "../terminal.js";
import type { Invocation } from "./child.js";
import type { CodexArgs } from "./codex-args.js";
import type { CodexConfig } from "./codex-config.js";
import { adoptUpstream, upstreamOf } from "./settings.js";

/** Where the proxy sends Codex's requests, and how Codex is made to send them to the proxy. */
export interface CodexRoute {
  readonly settings: ProxyConfig;
  /** The prefix of the proxy that Codex is sent to. */
  readonly prefix: string;
  readonly redirect: (origin: string) => { override: string; env?: Invocation["env"] };
}

const API_PREFIX = "/v1";
const LOGIN_PREFIX = "/backend-api/codex";
const LOCAL_PORTS = new Map([
  ["ollama", "11434"],
  ["lmstudio", "1234"],
]);
const LOGIN_TIMEOUT_MS = 30_000;

const quoted = (text: string): string => JSON.stringify(text);

/**
 * Finds the provider that Codex will use, and changes only its URL, so that its login, its headers
 * and its saved sessions stay its own. `chatgpt_base_url` is not changed: if it pointed at the
 * proxy, Codex would send its model requests elsewhere.
 */
export function routeCodex(args: CodexArgs, config: CodexConfig, own: ProxyConfig): CodexRoute {
  const id = args.isOss
    ? (args.localProvider ?? trimmed(config("oss_provider")))
    : (trimmed(config("model_provider")) ?? "openai");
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
  const keys = isBuiltIn ? ["openai_base_url"] : ["model_providers", id, "base_url"];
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

  function redirect(origin: string): { override: string } {
    const url = quoted(origin + prefix);
    // Codex splits a key at every dot, even within quotes.
    if (!isBuiltIn && id?.includes(".")) {
      return { override: `model_providers={${quoted(id)}={base_url=${url}}}` };
    }
    return { override: `${keys.join(".")}=${url}` };
  }
  return { settings, prefix, redirect };
}

/** The base URL of Codex's provider for Ollama or LM Studio. `undefined` for any other. */
export function localProviderUrl(id: string): string | undefined {
  const { CODEX_OSS_BASE_URL: url, CODEX_OSS_PORT: ownPort } = process.env;
  const port = LOCAL_PORTS.get(id);
  return port && (trimmed(url) ?? `http://localhost:${trimmed(ownPort) ?? port}/v1`);
}

/**
 * Routes Ollama and LM Studio. Codex reads their URL only from a variable, and calls their `/api/…`
 * paths as well as `/v1`, so the upstream is the server's root.
 */
function routeLocal(id: string, usual: string, own: ProxyConfig): CodexRoute {
  const settings = adoptUpstream(own, usual, "CODEX_OSS_BASE_URL");
  const [, url = "", version = ""] =
    /^(.*?)(\/v1)?\/*$/s.exec(upstreamOf(settings).url ?? "") ?? [];
  const upstream = { ...upstreamOf(settings), url };
  return {
    settings: { ...settings, upstream, chatgptUpstream: undefined },
    prefix: LOGIN_PREFIX,
    redirect: (origin) => ({
      // With any `-c`, Codex does not hand the session to its background server, which would not
      // have the variable below.
      override: `oss_provider=${quoted(id)}`,
      // Codex strips every trailing `/v1` to reach `/api/…`, which would take it outside the
      // proxy's `/v1` prefix. It leaves the login prefix alone.
      env: { CODEX_OSS_BASE_URL: origin + LOGIN_PREFIX + version },
    }),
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
