// A target made ready to be tested: what may be sent to it, and what may be shown of it.
import type { ProxyConfig } from "@callward/proxy";
import {
  heldCredentials,
  isLoopback,
  mainUpstreamOf,
  resolveConfig,
} from "@callward/proxy/internal";
import type { Client } from "./clients.js";
import type { Contact } from "./contact.js";
import { LONGER } from "./requests.js";
import type { Target } from "./target.js";
import { type Budget, Wire } from "./wire.js";

export interface TestedBackend extends Contact {
  readonly settings: ProxyConfig;
  readonly client: Client;
  readonly host: string;
  readonly maySendLong: boolean;
  /** What the user is promised. */
  readonly limit: Budget;
  /** Takes credentials out of text that the backend wrote. */
  readonly conceal: (text: string) => string;
  readonly close: () => void;
}

/** Room for each short probe three times over: as it is, guarded, and under a stricter profile. */
const SHORT: Budget = { requests: 85, tokens: 50_000 };
/** Until the server has counted it, a long probe is taken to have a token for each byte. */
const LONG_TOKENS = Math.ceil((2 * JSON.stringify(LONGER).length) / 10_000) * 10_000;
/** The proxy's own code identifies the server and asks about the model, in fewer requests than this. */
const LOOK_UPS = 15;

export function openBackend(target: Target, isFull: boolean): TestedBackend {
  const { keyVariable, client } = target;
  const limits = { idle: "10m", ...target.settings.limits };
  const settings = { ...target.settings, dryRun: false, limits };
  const { config } = resolveConfig({ ...settings, upstream: target.upstream });
  const upstream = mainUpstreamOf(config);
  const { host, hostname, origin, pathname } = upstream.base;
  const { apiKey } = config.upstream;
  const maySendLong = isFull || isLoopback(hostname);
  const budget = { ...SHORT, tokens: SHORT.tokens + (maySendLong ? LONG_TOKENS : 0) };
  const secrets = heldCredentials(config.upstream)
    .map((value) => value.replace(/^(bearer|basic) +(?=\S)/i, ""))
    .flatMap((secret) => [secret, encodeURIComponent(secret)]);
  return {
    settings,
    client,
    host,
    url: origin + pathname.replace(/\/+$/, ""),
    key: apiKey && `the key in ${keyVariable ?? "upstream.api_key"}`,
    wire: new Wire(upstream, budget, client.api === "messages"),
    maySendLong,
    limit: { ...budget, requests: budget.requests + LOOK_UPS },
    conceal: (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, "[key]"), text),
    close: () => upstream.agent.destroy(),
  };
}
