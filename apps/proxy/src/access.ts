import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { BlockList, isIP } from "node:net";
import { ConfigError } from "./config/errors.js";
import { heldCredentials } from "./config/held-credentials.js";
import type { Config } from "./config/schema.js";
import { ProxyError } from "./errors.js";

/** Who may ask: anyone, a client of the API, an operator's tool, or a person with a browser. */
export type Audience = "probe" | "api" | "metrics" | "page";

export const TOKEN_HEADER = "x-callward-token";

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[|\]$/g, "").toLowerCase();
  const family = isIP(address);
  return family === 0
    ? address === "localhost"
    : loopback.check(address, family === 4 ? "ipv4" : "ipv6");
}

/** A key in a configured header or query parameter is spent for every caller just the same. */
export const holdsKey = ({ upstream, chatgptUpstream, anthropicUpstream }: Config): boolean =>
  [upstream, chatgptUpstream, anthropicUpstream].flatMap(heldCredentials).length > 0;

const OPEN_KEY =
  "callward holds the upstream's key, so beyond loopback it needs a client token: set CALLWARD_TOKEN.";

/** @throws `ConfigError` if anyone on the network could spend the upstream's key. */
export function refuseOpenKey(config: Config): void {
  if (holdsKey(config) && !isLoopback(config.host) && config.tokens.length === 0) {
    throw new ConfigError(OPEN_KEY);
  }
}

const sha256 = (text: string): Buffer => createHash("sha256").update(text).digest();
const hostnameOf = (host: string): string => host.replace(/:\d*$/, "").toLowerCase();
const forbidden = (code: string, message: string): ProxyError =>
  new ProxyError(403, `callward_${code}`, message);

/** Decides who gets in. */
export interface Gate {
  /** Why a request is turned away, if it is. `isLocal` says whether the server listens on loopback only. */
  refusal(
    headers: IncomingHttpHeaders,
    audience: Audience,
    isLocal: boolean,
  ): ProxyError | undefined;
  /** Whether the request has a client token that holds, or needs none. */
  hasToken(headers: IncomingHttpHeaders, audience: Audience): boolean;
  /** The label of the token that a client of the API presents. */
  labelOf(headers: IncomingHttpHeaders): string | undefined;
}

export function createGate(config: Config): Gate {
  const allowed = new Set(config.allowedHosts.map(hostnameOf));
  const tokens = config.tokens.map((token) => ({
    hash: sha256(token),
    label: config.tokenLabels.get(token),
  }));
  const pageToken = config.launcher?.pageToken;
  const pageTokens = pageToken
    ? [...tokens, { hash: sha256(pageToken), label: undefined }]
    : tokens;
  const hasKey = holdsKey(config);
  const isOwnHost = (host: string): boolean => {
    const name = hostnameOf(host);
    return name === "127.0.0.1" || allowed.has(name) || isLoopback(name);
  };

  function presented(headers: IncomingHttpHeaders, audience: Audience): string | undefined {
    const own = headers[TOKEN_HEADER];
    if (typeof own === "string") return own;
    const [, scheme = "", value = ""] = /^(\w+) +(.*)$/.exec(headers.authorization ?? "") ?? [];
    if (scheme.toLowerCase() === "bearer" && hasKey) return value;
    if (scheme === "" && hasKey) return headers["x-api-key"]?.toString();
    // A browser cannot add a header of ours, but it can ask its user for a password.
    if (scheme.toLowerCase() !== "basic" || audience === "api") return undefined;
    return Buffer.from(value, "base64")
      .toString()
      .replace(/^[^:]*:/, "");
  }

  function tokenIn(
    headers: IncomingHttpHeaders,
    audience: Audience,
  ): (typeof tokens)[number] | undefined {
    const given = sha256(presented(headers, audience) ?? "");
    return (audience === "page" ? pageTokens : tokens).find(({ hash }) =>
      timingSafeEqual(given, hash),
    );
  }

  const hasToken: Gate["hasToken"] = (headers, audience) =>
    tokens.length === 0 || tokenIn(headers, audience) !== undefined;
  const labelOf: Gate["labelOf"] = (headers) =>
    tokens.length === 0 ? undefined : tokenIn(headers, "api")?.label;

  const refusal: Gate["refusal"] = (headers, audience, isLocal) => {
    const { host = "", origin } = headers;
    // With DNS rebinding a page's origin equals the Host, so that must be a name of ours too.
    const isOwnOrigin =
      origin === undefined || (origin.replace(/^https?:\/\//, "") === host && isOwnHost(host));
    if (!isOwnOrigin || (audience === "api" && headers["sec-fetch-site"] === "cross-site")) {
      return forbidden("foreign_origin", "callward takes no requests from web pages.");
    }
    if (isLocal && !isOwnHost(host)) {
      return forbidden(
        "foreign_host",
        "callward does not answer to this Host. Add it to allowed_hosts if it is yours.",
      );
    }
    if (audience === "probe") return undefined;
    if (!hasToken(headers, audience)) {
      const challenge = audience === "page" ? { "www-authenticate": 'Basic realm="callward"' } : {};
      return new ProxyError(
        401,
        "callward_bad_token",
        `callward needs its client token in the ${TOKEN_HEADER} header.`,
        challenge,
      );
    }
    if (isLocal || tokens.length > 0) return undefined;
    if (audience === "page") {
      return forbidden(
        "page_off",
        "Beyond loopback the status page needs a client token: set CALLWARD_TOKEN.",
      );
    }
    return hasKey && audience === "api" ? forbidden("open_key", OPEN_KEY) : undefined;
  };
  return { refusal, hasToken, labelOf };
}
