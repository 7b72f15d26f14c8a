import type { IncomingMessage } from "node:http";
import websocket from "@fastify/websocket";
import type {
  FastifyInstance,
  FastifyReply,
  onRequestHookHandler,
  RouteShorthandOptionsWithHandler,
} from "fastify";
import { type Audience, isLoopback } from "./access.js";
import { ProxyError } from "./errors.js";
import { handle } from "./handle.js";
import type { Service } from "./service.js";
import { closedPage, PAGE_HEADERS, statusPage } from "./status/page.js";
import { queryFrom } from "./status/query.js";
import type { Upstream } from "./transport/upstream.js";

const PREFIXES = ["/v1", "/backend-api/codex"];

/** What `codex --oss` reads from Ollama's own API before its first turn. */
const ORIGIN_READS = ["/api/version", "/api/tags"];
const NO_PULL =
  "callward does not download models. Run `ollama pull MODEL` against the server itself, then start again.";

/**
 * Adds the proxy's routes to an instance that is its own to configure.
 *
 * @param ownsOrigin False inside another application, to which `/api` and `/lessons` belong.
 */
export async function addRoutes(
  app: FastifyInstance,
  service: Service,
  ownsOrigin = false,
): Promise<void> {
  let isLocal: boolean | undefined;

  const answerWith = (reply: FastifyReply, error: ProxyError): void =>
    service.answerWith(reply, error);
  const showClosed: typeof answerWith = (reply, error) => {
    service.monitor.proxyError(error);
    // A challenge would have the browser ask for a password in the middle of a refresh.
    const challenge = queryFrom(reply.request.url).isRefresh ? {} : error.headers;
    void reply
      .code(error.status)
      .headers({ ...challenge, ...PAGE_HEADERS })
      .send(closedPage(error));
  };
  const turnAway: typeof answerWith = (reply, error) => {
    service.monitor.activity.turnAway(error.message);
    answerWith(reply, error);
  };
  const admit =
    (audience: Audience, refuse = answerWith): onRequestHookHandler =>
    (request, reply, done) => {
      isLocal ??= listensOnLoopback(app);
      const error = service.gate.refusal(request.headers, audience, isLocal);
      if (error) refuse(reply, error);
      else done();
    };

  // It brings upgrades to the router. We answer them ourselves, once the upstream has.
  if (!app.hasDecorator("websocketServer")) await app.register(websocket);
  // Bodies stay bytes.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", (_request, _body, done) => done(null));
  app.addHook("preClose", () => service.drain());

  app.get("/healthz", { onRequest: admit("probe") }, () => ({ status: "ok" }));
  app.get("/readyz", { onRequest: admit("probe") }, (_, reply) =>
    service.isDraining ? reply.code(503).send({ status: "draining" }) : { status: "ok" },
  );
  app.get("/metrics", { onRequest: admit("metrics") }, (_, reply) => {
    const { registry } = service.monitor.metrics;
    reply.type(registry.contentType);
    return registry.metrics();
  });
  // An application that embeds the proxy may have a page of its own there.
  if (!app.hasRoute({ method: "GET", url: app.prefix || "/" })) {
    app.get(
      "/",
      { onRequest: admit("page", showClosed), logLevel: "warn" },
      ({ protocol, host, url }, reply) => {
        // A Unix socket, or a server that is not ours to see, may have anyone behind it.
        const mayQuote = isLocal === true && app.server.address() instanceof Object;
        const root = `${protocol}://${host}${app.prefix}`;
        return reply
          .headers(PAGE_HEADERS)
          .send(statusPage(service, root, { now: Date.now(), mayQuote, query: queryFrom(url) }));
      },
    );
  }

  if (ownsOrigin) {
    app.get("/lessons", { onRequest: admit("page") }, () => service.monitor.lessons.entries);
  }

  const onRequest = [admit("api", turnAway), ignoreContentType];
  const forward = (
    prefix: string,
    upstreamNow: (request: IncomingMessage) => Upstream | undefined,
  ): RouteShorthandOptionsWithHandler => ({
    onRequest,
    // Fastify's own request log would show the URL, and with it a response's id.
    logLevel: "silent",
    // The last step before the WebSocket plugin would accept an upgrade.
    preHandler: (request, reply) => {
      const upstream = upstreamNow(request.raw);
      if (upstream) void handle(service, request, reply, app.prefix + prefix, upstream);
      else reply.callNotFound();
    },
    handler() {},
  });
  for (const prefix of PREFIXES) {
    app.all(
      `${prefix}/*`,
      forward(prefix, (request) => service.backends.upstreamFor(prefix, request)),
    );
  }

  if (!ownsOrigin) return;
  // A client that asks for these expects a local server, so the default upstream never gets them.
  const root = (): Upstream | undefined =>
    service.config.upstream.url ? service.backends.upstreams.get("/v1")?.root : undefined;
  for (const path of ORIGIN_READS) app.get(path, forward("", root));
  app.post("/api/pull", { onRequest }, (_, reply) =>
    root()
      ? service.answerWith(reply, new ProxyError(403, "callward_no_pull", NO_PULL))
      : reply.callNotFound(),
  );
}

/** Fastify would refuse a malformed type. The upstream still gets the original. */
const ignoreContentType: onRequestHookHandler = (request, _reply, done) => {
  if ("content-type" in request.headers) request.headers = { "content-type": "application/json" };
  done();
};

function listensOnLoopback({ server }: FastifyInstance): boolean {
  const address = server.address();
  return address === null || typeof address === "string" || isLoopback(address.address);
}
