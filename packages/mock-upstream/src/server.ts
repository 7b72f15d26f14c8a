import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { Engine } from "./engine.js";
import { serveHttp } from "./http.js";
import type { MockOptions, MockUpstream } from "./types.js";
import { WebSocketEndpoint } from "./websocket.js";

/**
 * Starts a scripted Responses API backend on 127.0.0.1.
 *
 * @example
 * const upstream = await startMockUpstream({ script: [[execCommand("ls")]] });
 * const client = new OpenAI({ baseURL: upstream.url, apiKey: "unused" });
 */
export async function startMockUpstream(options: MockOptions = {}): Promise<MockUpstream> {
  const engine = new Engine(options);
  const websockets = new WebSocketEndpoint(engine);
  const sockets = new Set<Socket>();
  let openReplies = 0;

  const server = createServer((incoming, outgoing) => {
    openReplies++;
    outgoing.once("close", () => openReplies--);
    serveHttp(engine, incoming, outgoing).catch(() => outgoing.destroy());
  });
  server.on("upgrade", (incoming, socket, head) => websockets.upgrade(incoming, socket, head));
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });
  await once(server.listen(options.port ?? 0, "127.0.0.1"), "listening");

  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    url: `${origin}/v1`,
    requests: engine.requests,
    turns: engine.turns,
    refusals: engine.refusals,
    upgrades: websockets.upgrades,
    openSockets: () => sockets.size,
    openStreams: () => openReplies + websockets.openConnections,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}
