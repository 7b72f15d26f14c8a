import { hash, randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Guard } from "@callward/core";
import { notify } from "@callward/core/internal";
import {
  apiOf,
  credentialScope,
  type ExchangeContext,
  type ModelFacts,
  type Route,
  routeOf,
  SESSION_HEADERS,
  type TurnDetails,
  type TurnProgress,
  type TurnRecord,
  type TurnStart,
} from "@callward/exchange";
import type { FastifyReply, FastifyRequest } from "fastify";
import { createGate, type Gate } from "./access.js";
import type { Identity } from "./backend/identity.js";
import { waitOutOutage } from "./backend/outage.js";
import { Probes, withProbes } from "./backend/probes.js";
import type { KnownServer, UpstreamServer } from "./backend/upstream-server.js";
import { UpstreamServers } from "./backend/upstream-servers.js";
import { isSameBackend } from "./base-url.js";
import { Capture, type Tap } from "./capture.js";
import { hasChatGptLogin, isAnyCredential, isPartOfLogin } from "./client-credentials.js";
import type { Resolved } from "./config/resolve.js";
import type { Config } from "./config/schema.js";
import { asProxyError, ProxyError, sendError } from "./errors.js";
import { Memory } from "./memory.js";
import { CLIENT_LEFT, earlyEnd } from "./monitor/early-end.js";
import type { Log } from "./monitor/log.js";
import { Monitor } from "./monitor/monitor.js";
import type { ServiceOptions } from "./options.js";
import { RequestCache } from "./request-cache/request-cache.js";
import { openStore } from "./store/open.js";
import { adoptStore, type OpenStore } from "./store/store.js";
import { queryOf, targetOf, withoutQuery } from "./target.js";
import type { Bridge } from "./transport/bridge.js";
import { proxyHttp } from "./transport/http.js";
import { awaitEarlierRequests } from "./transport/pipelining.js";
import { readBack } from "./transport/read-back.js";
import type { Upstream } from "./transport/upstream.js";
import { proxyUpgrade } from "./transport/websocket.js";

const THREAD_HEADERS = ["thread-id", ...SESSION_HEADERS];
const DRAIN_POLL_MS = 25;
const LAST_RECORDS_MS = 1000;
const REQUEST_ID_HEADER = "x-callward-request-id";

/** The running proxy apart from its server: what requests share, and the way of each through it. */
export class Service {
  readonly monitor: Monitor;
  readonly backends: UpstreamServers;
  gate: Gate;
  isDraining = false;
  #resolved: Resolved;
  #requests: RequestCache;
  #hasWithheldLogin = false;
  readonly #options: ServiceOptions;
  readonly #log: Log;
  readonly #store: OpenStore;
  readonly #memory: Memory;
  readonly #capture: Capture | undefined;
  readonly #probes = new WeakMap<URL, Probes>();
  readonly #bridges = new Set<Bridge>();
  readonly #open = new Set<FastifyReply>();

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
    this.#memory = new Memory(() => this.#requests.used, resolved.config.limits.memory);
    this.#requests = new RequestCache(resolved.config.limits, this.#memory.limit);
    this.#resolved = resolved;
    this.#log = log;
    this.#options = options;
    this.#store = store;
    this.#capture = capture;
    this.monitor.metrics.gauge(
      "store_up",
      "Whether the store is connected, or can be written to.",
      () => Number(store.isUp()),
    );
  }

  get config(): Config {
    return this.#resolved.config;
  }

  /** New requests get these settings. Those that are open keep the ones that they began with. */
  use(resolved: Resolved): void {
    this.backends.use(resolved);
    this.gate = createGate(resolved.config);
    this.#requests.close();
    this.#requests = new RequestCache(resolved.config.limits, this.#memory.limit);
    this.#resolved = resolved;
    for (const bridge of this.#bridges) bridge.closeIfRevoked();
    void this.identify("/v1");
  }

  get isStoreUp(): boolean {
    return this.#store.isUp();
  }

  /** Identifies the upstream behind a prefix ahead of its first turn. */
  async identify(prefix: string): Promise<KnownServer | undefined> {
    const upstream = this.backends.upstreams.get(prefix);
    return upstream && this.backends.of(upstream).prepare();
  }

  probesOf(base: URL): Probes {
    const probes =
      this.#probes.get(base) ?? new Probes(this.#store, base.href, this.config.limits.storeWait);
    this.#probes.set(base, probes);
    return probes;
  }

  /** Every request leaves through here, so that each is counted and none is left unanswered. */
  async handle(
    request: FastifyRequest,
    reply: FastifyReply,
    prefix: string,
    upstream: Upstream,
  ): Promise<void> {
    const { monitor, config } = this;
    const backend = this.backends.of(upstream);
    const response = reply.hijack().raw;
    let route: Route | undefined;
    let failure: ProxyError | undefined;
    let hasRecord = false;
    let capture: Tap | undefined;
    const transport = request.ws ? "websocket" : "http";
    const memory = this.#memory.share();
    const tokenLabel = this.gate.labelOf(request.raw.headers);
    const start = { id: randomUUID(), time: Date.now(), ...(tokenLabel && { tokenLabel }) };
    const running = monitor.activity.running.follow();
    const onTurn = (record: TurnRecord, details: TurnDetails): void => {
      hasRecord = true;
      backend.noteTurn(record);
      monitor.turn(record, details);
      notify((done: TurnRecord) => this.#options.onTurn?.(done, details), record);
    };
    monitor.openStreams = this.#open.add(reply).size;
    try {
      const target = targetOf(request.url, prefix);
      route = routeOf(request.ws ? "POST" : request.method, withoutQuery(target));
      // Only Responses has a WebSocket.
      if (request.ws && apiOf(route) !== "responses") route = undefined;
      if (route) response.setHeader(REQUEST_ID_HEADER, start.id);
      capture = route && this.#capture?.tap(transport, request.raw, target);
      this.#admit();
      this.#options.admit?.(request.raw);
      if (!response.socket) await awaitEarlierRequests(request.raw, response);
      // Together, so that a server which is slow to say what it is gets asked only once.
      const [guard, destination] = await Promise.all([
        this.#guardFor(request, route, backend),
        this.#destinationOf(request, upstream, backend),
      ]);
      const models = route && (await this.#modelsOf(upstream, backend, guard));
      if (response.destroyed) throw new ProxyError(400, "callward_client_left", "The client left.");
      const context = {
        ...this.#contextFor(request, response, destination, guard),
        models,
        turnId: start.id,
        tokenLabel,
        reserve: (bytes: number, turn?: object) =>
          (request.ws && turn ? this.#memory.shareOf(turn) : memory).reserve(bytes),
        onStart: (
          started: TurnStart,
          body: Uint8Array | undefined,
          progress: () => TurnProgress | undefined,
        ) => {
          running.add(started, progress);
          notify(this.#options.onStart, started);
          return capture?.onStart(started, body);
        },
        onTurn,
      };
      const waiting = { response, server: backend, guard, limitMs: config.limits.outage };
      const whileDown = route && waitOutOutage({ ...waiting, log: this.#log });
      const proxied = {
        request: request.raw,
        response,
        upstream: destination.waiting(
          whileDown && ((error) => running.duringOutage(whileDown(error))),
        ),
        target,
        route,
        context,
        limits: config.limits,
        monitor,
        capture,
        hasToken: () => this.gate.hasToken(request.raw.headers, "api"),
      };
      await (request.ws ? proxyUpgrade(proxied, this.#bridges) : proxyHttp(proxied));
    } catch (error) {
      if (response.destroyed) response.statusCode = CLIENT_LEFT;
      else this.answerWith(reply, (failure = asProxyError(error)));
    } finally {
      memory.free();
      this.#open.delete(reply);
      monitor.openStreams = this.#open.size;
      monitor.answered(request.ws ? "upgrade" : "http", route, response.statusCode);
      if (route && !hasRecord) {
        const ended = earlyEnd(
          {
            ...start,
            transport,
            route: route.kind,
            api: apiOf(route),
            upstream: upstream.base.host,
          },
          response.statusCode,
          failure,
        );
        if (ended) {
          capture?.exchange().onTurn(ended);
          onTurn(ended, { reason: failure?.message });
        }
      }
      running.close();
    }
  }

  answerWith(reply: FastifyReply, error: ProxyError): void {
    this.monitor.proxyError(error);
    sendError(reply.hijack().raw, error);
  }

  /** Lets open streams finish, up to the deadline, and then ends the rest. */
  async drain(): Promise<void> {
    this.isDraining = true;
    await this.#awaitOpenRequests(this.config.limits.drain);
    for (const bridge of this.#bridges) bridge.terminate();
    for (const reply of this.#open) reply.raw.destroy();
    for (const { agent } of this.backends.upstreams.values()) agent.destroy();
    // The turns that were just ended still save their state and emit their records.
    await this.#awaitOpenRequests(LAST_RECORDS_MS);
    this.#requests.close();
    this.#store.close();
  }

  async #awaitOpenRequests(ms: number): Promise<void> {
    const deadline = Date.now() + ms;
    while (this.#open.size > 0 && Date.now() < deadline) {
      for (const bridge of this.#bridges) bridge.closeWhenIdle();
      await sleep(DRAIN_POLL_MS);
    }
  }

  /** Draining and a full proxy are temporary, so the status is one that clients retry. */
  #admit(): void {
    const { concurrency } = this.config.limits;
    const retry = { "retry-after": "1" };
    if (this.isDraining) {
      throw new ProxyError(503, "callward_draining", "callward is shutting down.", {
        ...retry,
        connection: "close",
      });
    }
    if (this.#open.size <= concurrency) return;
    const message = `${concurrency} requests are open, the most that callward's limits.concurrency allows.`;
    throw new ProxyError(503, "callward_concurrency_limit", message, retry);
  }

  #announce(sentence: string, { guard, server, version }: Identity): void {
    // Shutting down cuts off a question, which says nothing of the server.
    if (this.isDraining) return;
    this.#log.info({ profile: guard.profile.name, server, version }, sentence);
    this.#options.onIdentity?.(sentence);
  }

  /** Probes are read for each request, so that `doctor` and `lessons --forget` need no restart. */
  async #modelsOf(
    upstream: Upstream,
    backend: UpstreamServer,
    guard: Guard,
  ): Promise<ModelFacts | undefined> {
    const learns = guard.modeOf("learn") === "fix";
    const probes = learns ? await this.probesOf(upstream.base).under(guard.profile.name) : [];
    const facts = withProbes(guard.server && backend.facts[guard.server], probes);
    return facts && this.monitor.models.watch(upstream.base.host, facts, probes);
  }

  /** Only a turn waits for the upstream to be identified. Other traffic is passed on unread. */
  async #guardFor(
    request: FastifyRequest,
    route: Route | undefined,
    backend: UpstreamServer,
  ): Promise<Guard> {
    const { guard } = this.#resolved;
    const profile = this.#options.profileFor?.(request);
    if (profile !== undefined) return guard.withProfile(profile);
    return route ? backend.guardFor(request.raw.headers) : guard;
  }

  /** The upstream, without those of the client's credentials that are not meant for it. */
  async #destinationOf(
    request: FastifyRequest,
    upstream: Upstream,
    backend: UpstreamServer,
  ): Promise<Upstream> {
    const { clientCredentials } = this.#options;
    const hasLogin = hasChatGptLogin(request.raw.headers);
    const loginUrl = this.config.chatgptUpstream?.url;
    if (hasLogin && loginUrl && isSameBackend(loginUrl, upstream.base.href)) return upstream;
    if (clientCredentials === "withhold") return upstream.withholding(isAnyCredential);
    if (clientCredentials === "forward" || !hasLogin) return upstream;
    if (!(await backend.isOtherVendor())) return upstream;
    if (!this.#hasWithheldLogin) {
      this.#hasWithheldLogin = true;
      this.#log.warn(
        {},
        `A client's ChatGPT login is not sent to ${upstream.base.host}, which is not OpenAI's. If it needs the login, name it as chatgpt_upstream too.`,
      );
    }
    return upstream.withholding(isPartOfLogin);
  }

  #contextFor(
    request: FastifyRequest,
    response: ServerResponse,
    upstream: Upstream,
    guard: Guard,
  ): ExchangeContext {
    const { monitor } = this;
    const { limits } = this.config;
    const { scopeFor, onFinding } = this.#options;
    const header = (name: string): string | undefined => request.raw.headers[name]?.toString();
    const headerNames = Object.keys(request.raw.headers);
    const query = queryOf(request.url);
    const scope = scopeFor?.(request) ?? credentialScope(header, { headerNames, query });
    const requests = this.#requests;
    return {
      guard,
      store: this.#store,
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
}
