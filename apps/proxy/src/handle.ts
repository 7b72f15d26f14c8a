// The way of one request, or one WebSocket, through the proxy.
import { randomUUID } from "node:crypto";
import { notify } from "@callward/core/internal";
import {
  apiOf,
  type ExchangeContext,
  type Route,
  routeOf,
  type TurnDetails,
  type TurnRecord,
} from "@callward/exchange";
import type { FastifyReply, FastifyRequest } from "fastify";
import { waitOutOutage } from "./backend/outage.js";
import type { Tap } from "./capture.js";
import { asProxyError, ProxyError } from "./errors.js";
import { CLIENT_LEFT, earlyEnd } from "./monitor/early-end.js";
import { contextFor, destinationOf, guardFor, modelsOf } from "./request-setup.js";
import type { Service } from "./service.js";
import { targetOf, withoutQuery } from "./target.js";
import { REQUEST_ID_HEADER } from "./transport/headers.js";
import { proxyHttp } from "./transport/http.js";
import { awaitEarlierRequests } from "./transport/pipelining.js";
import type { Upstream } from "./transport/upstream.js";
import { proxyUpgrade } from "./transport/websocket.js";

/** Every request leaves through here, so that each is counted and none is left unanswered. */
export async function handle(
  service: Service,
  request: FastifyRequest,
  reply: FastifyReply,
  prefix: string,
  upstream: Upstream,
): Promise<void> {
  const { monitor, config } = service;
  const backend = service.backends.of(upstream);
  const response = reply.hijack().raw;
  let route: Route | undefined;
  let failure: ProxyError | undefined;
  let hasRecord = false;
  let capture: Tap | undefined;
  const transport = request.ws ? "websocket" : "http";
  const memory = service.memory.share();
  const tokenLabel = service.gate.labelOf(request.raw.headers);
  const start = { id: randomUUID(), time: Date.now(), ...(tokenLabel && { tokenLabel }) };
  const running = monitor.activity.running.follow();
  const onTurn = (record: TurnRecord, details: TurnDetails): void => {
    hasRecord = true;
    backend.noteTurn(record);
    monitor.turn(record, details);
    notify((done: TurnRecord) => service.options.onTurn?.(done, details), record);
  };
  monitor.openStreams = service.open.add(reply).size;
  try {
    const target = targetOf(request.url, prefix);
    route = routeOf(request.ws ? "POST" : request.method, withoutQuery(target));
    // Only Responses has a WebSocket.
    if (request.ws && apiOf(route) !== "responses") route = undefined;
    if (route) response.setHeader(REQUEST_ID_HEADER, start.id);
    capture = route && service.capture?.tap(transport, request.raw, target);
    admit(service);
    service.options.admit?.(request.raw);
    if (!response.socket) await awaitEarlierRequests(request.raw, response);
    // Together, so that a server which is slow to say what it is gets asked only once.
    const [guard, destination] = await Promise.all([
      guardFor(service, request, route, backend),
      destinationOf(service, request, upstream, backend),
    ]);
    const models = route && (await modelsOf(service, upstream, backend, guard));
    if (response.destroyed) throw new ProxyError(400, "callward_client_left", "The client left.");
    const context: ExchangeContext = {
      ...contextFor(service, request, response, destination, guard),
      models,
      turnId: start.id,
      tokenLabel,
      reserve: (bytes, turn) =>
        (request.ws && turn ? service.memory.shareOf(turn) : memory).reserve(bytes),
      onStart: (started, body, progress) => {
        running.add(started, progress);
        notify(service.options.onStart, started);
        return capture?.onStart(started, body);
      },
      onTurn,
    };
    const waiting = { response, server: backend, guard, limitMs: config.limits.outage };
    const whileDown = route && waitOutOutage({ ...waiting, log: service.log });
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
      hasToken: () => service.gate.hasToken(request.raw.headers, "api"),
    };
    await (request.ws ? proxyUpgrade(proxied, service.bridges) : proxyHttp(proxied));
  } catch (error) {
    if (response.destroyed) response.statusCode = CLIENT_LEFT;
    else service.answerWith(reply, (failure = asProxyError(error)));
  } finally {
    memory.free();
    service.open.delete(reply);
    monitor.openStreams = service.open.size;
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

/** Draining and a full proxy are temporary, so the status is one that clients retry. */
function admit(service: Service): void {
  const { concurrency } = service.config.limits;
  const retry = { "retry-after": "1" };
  if (service.isDraining) {
    throw new ProxyError(503, "callward_draining", "callward is shutting down.", {
      ...retry,
      connection: "close",
    });
  }
  if (service.open.size <= concurrency) return;
  const message = `${concurrency} requests are open, the most that callward's limits.concurrency allows.`;
  throw new ProxyError(503, "callward_concurrency_limit", message, retry);
}
