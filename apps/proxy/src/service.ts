import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyReply } from "fastify";
import { createGate, type Gate } from "./access.js";
import type { Identity } from "./backend/identity.js";
import { Probes } from "./backend/probes.js";
import type { KnownServer } from "./backend/upstream-server.js";
import { UpstreamServers } from "./backend/upstream-servers.js";
import { Capture } from "./capture.js";
import type { Resolved } from "./config/resolve.js";
import type { Config } from "./config/schema.js";
import { type ProxyError, sendError } from "./errors.js";
import { Memory } from "./memory.js";
import type { Log } from "./monitor/log.js";
import { Monitor } from "./monitor/monitor.js";
import type { ServiceOptions } from "./options.js";
import { RequestCache } from "./request-cache/request-cache.js";
import { openStore } from "./store/open.js";
import { adoptStore, type OpenStore } from "./store/store.js";
import type { Bridge } from "./transport/bridge.js";

const DRAIN_POLL_MS = 25;
const LAST_RECORDS_MS = 1000;

/** The running proxy apart from its server: what requests share. */
export class Service {
  readonly monitor: Monitor;
  readonly backends: UpstreamServers;
  readonly options: ServiceOptions;
  readonly log: Log;
  readonly store: OpenStore;
  readonly memory: Memory;
  readonly capture: Capture | undefined;
  readonly bridges = new Set<Bridge>();
  /** The requests and WebSockets that have not ended. */
  readonly open = new Set<FastifyReply>();
  /** A reload replaces these three. */
  resolved: Resolved;
  gate: Gate;
  requests: RequestCache;
  isDraining = false;
  #hasWithheldLogin = false;
  readonly #probes = new WeakMap<URL, Probes>();

  static async start(resolved: Resolved, options: ServiceOptions, log: Log): Promise<Service> {
    const { config } = resolved;
    const capture =
      config.capture === undefined
        ? undefined
        : new Capture(config.capture, config.limits.capture, log);
    const store =
      typeof options.store === "object" ? adoptStore(options.store) : await openStore(config, log);
    return new Service(resolved, options, log, store, capture);
  }

  private constructor(
    resolved: Resolved,
    options: ServiceOptions,
    log: Log,
    store: OpenStore,
    capture: Capture | undefined,
  ) {
    this.gate = createGate(resolved.config);
    this.monitor = new Monitor(log);
    this.backends = new UpstreamServers(resolved, (...news) => this.#announce(...news));
    this.memory = new Memory(() => this.requests.used, resolved.config.limits.memory);
    this.requests = new RequestCache(resolved.config.limits, this.memory.limit);
    this.resolved = resolved;
    this.log = log;
    this.options = options;
    this.store = store;
    this.capture = capture;
    this.monitor.metrics.gauge(
      "store_up",
      "Whether the store is connected, or can be written to.",
      () => Number(store.isUp()),
    );
  }

  get config(): Config {
    return this.resolved.config;
  }

  /** New requests get these settings. Those that are open keep the ones that they began with. */
  use(resolved: Resolved): void {
    this.backends.use(resolved);
    this.gate = createGate(resolved.config);
    this.requests.close();
    this.requests = new RequestCache(resolved.config.limits, this.memory.limit);
    this.resolved = resolved;
    for (const bridge of this.bridges) bridge.closeIfRevoked();
    void this.identify("/v1");
  }

  /** Identifies the upstream behind a prefix ahead of its first turn. */
  async identify(prefix: string): Promise<KnownServer | undefined> {
    const upstream = this.backends.upstreams.get(prefix);
    return upstream && this.backends.of(upstream).prepare();
  }

  probesOf(base: URL): Probes {
    const probes =
      this.#probes.get(base) ?? new Probes(this.store, base.href, this.config.limits.storeWait);
    this.#probes.set(base, probes);
    return probes;
  }

  answerWith(reply: FastifyReply, error: ProxyError): void {
    this.monitor.proxyError(error);
    sendError(reply.hijack().raw, error);
  }

  /** Says it once, however many requests have such a login. */
  warnOfWithheldLogin(host: string): void {
    if (this.#hasWithheldLogin) return;
    this.#hasWithheldLogin = true;
    this.log.warn(
      {},
      `A client's ChatGPT login is not sent to ${host}, which is not OpenAI's. If it needs the login, name it as chatgpt_upstream too.`,
    );
  }

  /** Lets open streams finish, up to the deadline, and then ends the rest. */
  async drain(): Promise<void> {
    this.isDraining = true;
    await this.#awaitOpenRequests(this.config.limits.drain);
    for (const bridge of this.bridges) bridge.terminate();
    for (const reply of this.open) reply.raw.destroy();
    for (const { agent } of this.backends.upstreams.values()) agent.destroy();
    // The turns that were just ended still save their state and emit their records.
    await this.#awaitOpenRequests(LAST_RECORDS_MS);
    this.requests.close();
    this.store.close();
  }

  async #awaitOpenRequests(ms: number): Promise<void> {
    const deadline = Date.now() + ms;
    while (this.open.size > 0 && Date.now() < deadline) {
      for (const bridge of this.bridges) bridge.closeWhenIdle();
      await sleep(DRAIN_POLL_MS);
    }
  }

  #announce(sentence: string, { guard, server, version }: Identity): void {
    // Shutting down cuts off a question, which says nothing of the server.
    if (this.isDraining) return;
    this.log.info({ profile: guard.profile.name, server, version }, sentence);
    this.options.onIdentity?.(sentence);
  }
}
