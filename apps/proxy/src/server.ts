import type { AddressInfo } from "node:net";
import { fastify } from "fastify";
import { refuseOpenKey } from "./access.js";
import type { Probes } from "./backend/probes.js";
import type { KnownServer } from "./backend/upstream-server.js";
import { baseUrlHint, NOT_FOUND } from "./base-url-hint.js";
import { ConfigError } from "./config/errors.js";
import { resolveConfig, type Resolved } from "./config/resolve.js";
import { withRuleModule } from "./config/rule-module.js";
import { codeOf, ProxyError } from "./errors.js";
import { createLog } from "./monitor/log.js";
import type { ProxyOptions, ServiceOptions } from "./options.js";
import { reload, type Reread } from "./reload.js";
import { addRoutes } from "./routes.js";
import { Service } from "./service.js";

/** A proxy that is listening. */
export interface RunningProxy {
  /** Such as `http://127.0.0.1:8787`. Clients add `/v1` or `/backend-api/codex`. */
  readonly origin: string;
  /** Lets open streams finish, up to `limits.drain`, and stops. */
  close(): Promise<void>;
}

export interface ListeningProxy extends RunningProxy {
  /** Identifies the upstream behind a prefix now, and not at its first turn. Never rejects. */
  identify(prefix: string): Promise<KnownServer | undefined>;
  /** The probes of an upstream, in the store of this proxy. */
  probesOf(base: URL): Probes;
  /** Takes the settings that `read` gives, or logs why it cannot. Never rejects. */
  reload(read: Reread): Promise<void>;
}

/** Longer than a load balancer keeps an idle connection, so that it never picks a dead one. */
const KEEP_ALIVE_MS = 75_000;

/**
 * Starts a proxy with a server of its own.
 *
 * @throws {@link ConfigError} if a setting is wrong or the port cannot be had.
 *
 * @example
 * const proxy = await startProxy({ port: 0, upstream: "http://127.0.0.1:9000/v1" });
 * const client = new OpenAI({ baseURL: `${proxy.origin}/v1` });
 */
export async function startProxy(options: ProxyOptions = {}): Promise<RunningProxy> {
  return listen(resolveConfig(await withRuleModule(options)), options);
}

/** Starts a proxy whose settings have been checked. `options` gives its callbacks and store. */
export async function listen(resolved: Resolved, options: ServiceOptions): Promise<ListeningProxy> {
  const { host, port } = resolved.config;
  refuseOpenKey(resolved.config);
  const log = options.logger ?? (await createLog(resolved.config));
  const service = await Service.start(resolved, options, log);
  const app = fastify({
    ...(options.rewriteUrl && { rewriteUrl: options.rewriteUrl }),
    keepAliveTimeout: KEEP_ALIVE_MS,
    return503OnClosing: false,
    forceCloseConnections: true,
    // Closing waits for the drain, which has its own deadline.
    pluginTimeout: 0,
    frameworkErrors: (_error, _request, reply) =>
      service.answerWith(reply, new ProxyError(400, "callward_bad_path", "The URL is malformed.")),
  });
  app.setNotFoundHandler(({ url }, reply) => {
    const hint = baseUrlHint(url);
    if (hint) service.monitor.activity.turnAway(hint);
    service.answerWith(reply, new ProxyError(404, "callward_not_found", hint ?? NOT_FOUND));
  });
  await addRoutes(app, service, true);
  try {
    await app.listen({ host, port });
  } catch (error) {
    await app.close();
    const cause =
      codeOf(error) === "EADDRINUSE"
        ? "the port is taken; choose another with --port"
        : codeOf(error);
    throw new ConfigError(`cannot listen on ${host}:${port}: ${cause}`);
  }

  const bound = app.server.address() as AddressInfo;
  const reachable = { "0.0.0.0": "127.0.0.1", "::": "::1" }[bound.address] ?? bound.address;
  return {
    origin: `http://${bound.family === "IPv6" ? `[${reachable}]` : reachable}:${bound.port}`,
    identify: (prefix) => service.identify(prefix),
    probesOf: (base) => service.probesOf(base),
    reload: (read) => reload(service, read, log),
    close: () => app.close(),
  };
}
