// Which forward proxy the environment names for an upstream, if any.
import http from "node:http";
import https from "node:https";
import { BlockList, isIP } from "node:net";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import { isLoopback } from "../access.js";
import { ProxyError } from "../errors.js";
import { trustedAuthorities } from "./authorities.js";

/** Gives an empty string for a direct connection. */
export function forwardProxyFor({ href, hostname }: URL): string {
  // A forward proxy's loopback is not ours.
  return isLoopback(hostname) || isInExemptRange(hostname) ? "" : getProxyForUrl(href);
}

/** `proxy-from-env` reads names and addresses in `NO_PROXY`, but no ranges. */
function isInExemptRange(hostname: string): boolean {
  const address = hostname.replace(/^\[|\]$/g, "");
  const family = isIP(address) === 4 ? "ipv4" : "ipv6";
  const ranges = new BlockList();
  for (const [, start = "", bits] of (process.env.no_proxy || process.env.NO_PROXY || "").matchAll(
    /([\da-f.:]+)\]?\/(\d+)/gi,
  )) {
    const fits = isIP(start) === isIP(address) && Number(bits) <= (family === "ipv4" ? 32 : 128);
    if (isIP(start) && fits) ranges.addSubnet(start, Number(bits), family);
  }
  return ranges.check(address, family);
}

export function agentFor(base: URL, plain: http.AgentOptions): http.Agent {
  const proxy = forwardProxyFor(base);
  const isSecure = base.protocol === "https:";
  const trust = isSecure || /^https:/i.test(proxy) ? { secureContext: trustedAuthorities() } : {};
  const options = { ...plain, ...trust };
  if (!proxy) return isSecure ? new https.Agent(options) : new http.Agent(options);
  if (!/^https?:\/\//i.test(proxy) || !URL.canParse(proxy)) return new UnusableProxy();
  // Forward proxies allow CONNECT only to port 443, so plain requests go to them as they are.
  if (!isSecure) return new HttpProxyAgent(proxy, options);
  const agent = new HttpsProxyAgent(proxy, options);
  // Its constructor's options hold only for the way to the forward proxy.
  Object.assign(agent.options, trust);
  return agent;
}

/** Fails each request with the reason. To go direct instead would ignore what the user chose. */
class UnusableProxy extends http.Agent {
  /** `https.request` refuses an agent that claims another protocol. */
  readonly protocol: undefined = undefined;

  addRequest(request: http.ClientRequest): void {
    const message =
      "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY names a proxy that callward cannot use, such as a SOCKS one. Name an HTTP proxy, or put the upstream in NO_PROXY.";
    process.nextTick(() =>
      request.emit("error", new ProxyError(502, "callward_forward_proxy", message)),
    );
  }
}
