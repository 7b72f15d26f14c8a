import type { IncomingMessage } from "node:http";
import { WebSocket, WebSocketServer } from "ws";
import { idleTimeout, ProxyError, unreachable } from "../errors.js";
import { Answer } from "./answer.js";
import { Bridge, ClientSocket } from "./bridge.js";
import { endToEnd } from "./headers.js";
import type { ProxiedRequest } from "./proxied-request.js";

const NO_ROUTE: ReadonlySet<unknown> = new Set([404, 405, 501]);

/** The upstream's answer to an upgrade, and its socket if it agreed. */
interface Handshake {
  readonly head: IncomingMessage;
  readonly socket?: WebSocket;
}

/**
 * Asks the upstream first and the client second, so that a refusal goes back as it came.
 * Resolves when the connection is over.
 */
export async function proxyUpgrade(proxied: ProxiedRequest, bridges: Set<Bridge>): Promise<void> {
  const { request, response, route, context, limits, capture } = proxied;
  if (request.method !== "GET" || request.headers.upgrade?.toLowerCase() !== "websocket") {
    throw new ProxyError(
      400,
      "callward_bad_upgrade",
      "callward upgrades only to WebSocket. Send the request as plain HTTP/1.1.",
    );
  }
  if (route && !context.guard.allowsWebSocket) {
    throw new ProxyError(
      426,
      "callward_http_only",
      "This upstream's profile says that it speaks only HTTP.",
    );
  }
  const { head, socket: upstream } = await connect(proxied);
  if (!upstream) {
    // After any other status Codex tries the upgrade again for seconds, before it turns to HTTP.
    if (route && context.guard.modeOf("learn") === "fix" && NO_ROUTE.has(head.statusCode)) {
      head.destroy();
      throw new ProxyError(426, "callward_http_only", "This upstream takes no WebSocket.");
    }
    response.setHeader("connection", "close");
    const answer = new Answer(head);
    capture?.exchange().refusal(answer.status, await answer.text(limits));
    return answer.passBack(proxied);
  }

  const server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: limits.body,
    WebSocket: ClientSocket,
    handleProtocols: () => upstream.protocol || false,
  });
  server.on("headers", (lines) => {
    for (const [name, values] of Object.entries(endToEnd(head.headers))) {
      for (const value of [values].flat()) lines.push(`${name}: ${value}`);
    }
  });
  let bridge: Bridge | undefined;
  // Calls back at once, or never if the client's handshake is faulty or it has left.
  server.handleUpgrade(request, request.socket, Buffer.alloc(0), (client) => {
    bridge = new Bridge(client, upstream, proxied);
  });
  response.statusCode = bridge ? 101 : 400;
  if (!bridge) return upstream.terminate();
  upstream.resume();
  bridges.add(bridge);
  await bridge.closed;
  bridges.delete(bridge);
}

function connect({ request, upstream, target, limits }: ProxiedRequest): Promise<Handshake> {
  const { "sec-websocket-protocol": protocols, "sec-websocket-extensions": extensions } =
    request.headers;
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(
      upstream.base.origin + upstream.pathFor(target),
      protocols?.split(/\s*,\s*/),
      {
        agent: upstream.agent,
        headers: upstream.headersFor(request.headers),
        maxPayload: limits.event,
        handshakeTimeout: limits.idle,
        perMessageDeflate: extensions?.includes("permessage-deflate") ?? false,
        finishRequest(outgoing) {
          upstream.limitConnecting(outgoing, reject);
          outgoing.prependListener("timeout", () => reject(idleTimeout("upstream", limits.idle)));
          outgoing.end();
        },
      },
    );
    const cancel = (): void => socket.terminate();
    // Nobody reads an upgrading socket, so its end shows no other way.
    request.socket.once("close", cancel).once("end", cancel);
    socket.on("error", (error) => reject(unreachable(upstream.base.host, error)));
    socket.on("unexpected-response", (_, head) => resolve({ head }));
    socket.on("upgrade", (head) =>
      socket.once("open", () => {
        request.socket.off("close", cancel).off("end", cancel);
        // The upstream may speak first, before there is anyone to pass that on to.
        socket.pause();
        resolve({ head, socket });
      }),
    );
  });
}
