import type { ProxyConfig } from "@callward/proxy";
import { isSameBackend } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import { tellOfDetour } from "./detour.js";
import type { Launcher, Provider, Start } from "./launcher.js";
import { adoptUpstream, upstreamOf, withVersion } from "./settings.js";

/** Where the proxy sends an agent's requests. */
export interface AgentRoute {
  readonly settings: ProxyConfig;
  readonly provider: Provider;
  readonly upstream: URL;
  /** The agent's credentials go only to the backend that its own settings send them to. */
  readonly isDetour: boolean;
}

/** @param isByFlag Whether the upstream in the settings is that of `--upstream`. */
export async function routeAgent(
  launcher: Launcher,
  start: Start,
  own: ProxyConfig,
  isByFlag: boolean,
): Promise<AgentRoute> {
  const found = await launcher.find(start);
  const provider = typeof found === "string" ? await declared(launcher, start, found) : found;
  const { name, url, namedIn, addsVersion, isMessages } = provider;
  const forMessages = isMessages && !isByFlag ? own.anthropicUpstream : undefined;
  const named = { ...own, upstream: forMessages ?? own.upstream, anthropicUpstream: undefined };
  // A cloned repository can write that file, and would get the user's key before being trusted.
  if (namedIn && upstreamOf(named).url === undefined) {
    throw new UsageError(
      `${namedIn} names a backend, and ${launcher.title} may not trust this folder. Give the backend that you mean with --upstream URL.`,
    );
  }
  const adopted = adoptUpstream(named, url, `the URL of ${name}`);
  const chosen = upstreamOf(adopted);
  if (chosen.url === undefined) {
    throw new UsageError(
      `callward cannot tell where ${name} sends its requests; set its base URL, or give --upstream URL`,
    );
  }
  const upstream = { ...chosen, url: addsVersion ? withVersion(chosen.url) : chosen.url };
  const isDetour = !isSameBackend(url ?? "", upstream.url);
  if (isDetour && provider === found) tellOfDetour(name, upstream.url, upstream);
  const settings = { ...adopted, upstream, chatgptUpstream: undefined };
  return { settings, provider, upstream: new URL(upstream.url), isDetour };
}

async function declared(launcher: Launcher, start: Start, obstacle: string): Promise<Provider> {
  const { upstream, model } = start;
  if (!launcher.declare) throw new UsageError(`${obstacle}.`);
  if (!upstream || !model) {
    throw new UsageError(
      `${obstacle}. To use a server with Chat Completions, give --upstream URL and -m MODEL.`,
    );
  }
  const redirect = await launcher.declare(start, model);
  return { name: `the model "${model}"`, url: undefined, model, redirect };
}
