// What one request is served with: its guard, its upstream, and what is known of the models there.
import { hash } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { Guard } from "@callward/core";
import {
  credentialScope,
  type ExchangeContext,
  type ModelFacts,
  type Route,
  SESSION_HEADERS,
} from "@callward/exchange";
import type { FastifyRequest } from "fastify";
import { withProbes } from "./backend/probes.js";
import type { UpstreamServer } from "./backend/upstream-server.js";
import { isSameBackend } from "./base-url.js";
import { hasChatGptLogin, isAnyCredential, isPartOfLogin } from "./client-credentials.js";
import type { Service } from "./service.js";
import { queryOf } from "./target.js";
import { readBack } from "./transport/read-back.js";
import type { Upstream } from "./transport/upstream.js";

const THREAD_HEADERS = ["thread-id", ...SESSION_HEADERS];

/** Probes are read for each request, so that `doctor` and `lessons --forget` need no restart. */
export async function modelsOf(
  service: Service,
  upstream: Upstream,
  backend: UpstreamServer,
  guard: Guard,
): Promise<ModelFacts | undefined> {
  const learns = guard.modeOf("learn") === "fix";
  const probes = learns ? await service.probesOf(upstream.base).under(guard.profile.name) : [];
  const facts = withProbes(guard.server && backend.facts[guard.server], probes);
  return facts && service.monitor.models.watch(upstream.base.host, facts, probes);
}

/** Only a turn waits for the upstream to be identified. Other traffic is passed on unread. */
export async function guardFor(
  service: Service,
  request: FastifyRequest,
  route: Route | undefined,
  backend: UpstreamServer,
): Promise<Guard> {
  const { guard } = service.resolved;
  const profile = service.options.profileFor?.(request);
  if (profile !== undefined) return guard.withProfile(profile);
  return route ? backend.guardFor(request.raw.headers) : guard;
}

/** The upstream, without those of the client's credentials that are not meant for it. */
export async function destinationOf(
  service: Service,
  request: FastifyRequest,
  upstream: Upstream,
  backend: UpstreamServer,
): Promise<Upstream> {
  const { clientCredentials } = service.options;
  const hasLogin = hasChatGptLogin(request.raw.headers);
  const loginUrl = service.config.chatgptUpstream?.url;
  if (hasLogin && loginUrl && isSameBackend(loginUrl, upstream.base.href)) return upstream;
  if (clientCredentials === "withhold") return upstream.withholding(isAnyCredential);
  if (clientCredentials === "forward" || !hasLogin) return upstream;
  if (!(await backend.isOtherVendor())) return upstream;
  service.warnOfWithheldLogin(upstream.base.host);
  return upstream.withholding(isPartOfLogin);
}

export function contextFor(
  service: Service,
  request: FastifyRequest,
  response: ServerResponse,
  upstream: Upstream,
  guard: Guard,
): ExchangeContext {
  const { monitor, requests, store } = service;
  const { limits } = service.config;
  const { scopeFor, onFinding } = service.options;
  const header = (name: string): string | undefined => request.raw.headers[name]?.toString();
  const headerNames = Object.keys(request.raw.headers);
  const query = queryOf(request.url);
  const scope = scopeFor?.(request) ?? credentialScope(header, { headerNames, query });
  return {
    guard,
    store,
    scope,
    codecFor: (body) => requests.codecFor(body, [scope, ...THREAD_HEADERS.map(header)]),
    header,
    readStored: (path) => readBack(request.raw, upstream, path, limits),
    limits,
    storeTimeoutMs: limits.storeWait,
    hash: (text) => hash("sha256", text),
    upstream: upstream.base.host,
    baseUrl: upstream.base.href,
    signal: {
      get aborted() {
        return response.destroyed;
      },
    },
    onFinding,
    onStoreError: (error) => monitor.storeError(error),
  };
}
