import type { ProxyConfig, UpstreamConfig } from "@callward/proxy";
import { UsageError } from "../exit.js";
import type { ProxyFlags } from "../flags.js";
import { loadSettings } from "../settings.js";

/** The settings of a private proxy for one program. A configured host and port are ignored. */
export function launchSettings(flags: ProxyFlags): ProxyConfig {
  const { port = 0, host = "127.0.0.1" } = flags;
  const settings = loadSettings(flags);
  // The proxy closes after its only client has exited, so a long drain would only delay the exit.
  return { ...settings, port, host, limits: { ...settings.limits, drain: "1s" } };
}

/** The upstream in callward's own settings. */
export const upstreamOf = ({ upstream }: ProxyConfig): UpstreamConfig =>
  typeof upstream === "string" ? { url: upstream } : { ...upstream };

/**
 * Makes the program's own base URL the upstream, unless the settings name one. A key or headers
 * that the settings hold for OpenAI's default are not sent there.
 *
 * @param source Where the URL came from, for an error.
 */
export function adoptUpstream(
  settings: ProxyConfig,
  url: string | undefined,
  source: string,
): ProxyConfig {
  if (!url || upstreamOf(settings).url !== undefined) return settings;
  return { ...settings, upstream: { url: checkedUrl(url, source) }, chatgptUpstream: undefined };
}

export function checkedUrl(url: string, source: string): string {
  if (URL.canParse(url) && /^https?:$/.test(new URL(url).protocol)) return url;
  throw new UsageError(`${source}: expected a base URL such as http://127.0.0.1:9000/v1`);
}

/** The base URL of an API, from the one that Anthropic's clients take, which has no `/v1`. */
export const withVersion = (url: string): string => url.replace(/(\/v1)?\/*(?=\?|$)/, "/v1");

/** The URL of `chatgpt_upstream` in callward's own settings. */
export const loginUrlOf = ({ chatgptUpstream }: ProxyConfig): string | undefined =>
  typeof chatgptUpstream === "string" ? chatgptUpstream : chatgptUpstream?.url;
