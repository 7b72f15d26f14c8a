// The mock upstream validates and keeps every request, which would drown what is measured here.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";

/** Plays one reply. `send` takes the index of an event. */
export type Player = (send: (index: number) => void) => Promise<void>;

export interface Backend {
  readonly port: number;
  /** Sets the reply to every request from now on, as SSE frames and as WebSocket messages. */
  answerWith(frames: readonly string[], messages: readonly string[], play: Player): void;
  close(): void;
}

export async function startBackend(): Promise<Backend> {
  let frames: readonly string[] = [];
  let messages: readonly string[] = [];
  let play: Player = async () => {};

  const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    request.resume().on("end", () => {
      response.writeHead(200, { "content-type": "text/event-stream" });
      void play((index) => response.write(frames[index])).then(() => response.end());
    });
  });
  new WebSocketServer({ server }).on("connection", (socket) => {
    socket.on("error", () => socket.terminate());
    socket.on("message", () => void play((index) => socket.send(messages[index] ?? "")));
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 2048 }), "listening");

  return {
    port: (server.address() as AddressInfo).port,
    answerWith(...reply) {
      [frames, messages, play] = reply;
    },
    close: () => server.close().closeAllConnections(),
  };
}
