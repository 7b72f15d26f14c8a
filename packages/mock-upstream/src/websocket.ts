import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { isObject, readBody, tryParse } from "./body.js";
import { deliver, eventsBefore, type Wire } from "./deliver.js";
import type { Arrival, Engine } from "./engine.js";
import type { Chains } from "./memory.js";
import { Refusal } from "./refusal.js";
import { apiPath } from "./routes.js";
import type { Upgrade } from "./types.js";

/** The WebSocket side of the mock. */
export class WebSocketEndpoint {
  readonly upgrades: Upgrade[] = [];
  readonly #server = new WebSocketServer({ noServer: true });
  readonly #engine: Engine;
  readonly #headerLines: string[];

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#headerLines = Object.entries(engine.options.headers ?? {}).map(
      ([name, value]) => `${name}: ${value}`,
    );
    this.#server.on("headers", (lines) => lines.push(...this.#headerLines));
  }

  get openConnections(): number {
    return this.#server.clients.size;
  }

  upgrade(incoming: IncomingMessage, socket: Duplex, head: Buffer): void {
    const { url = "/", headers } = incoming;
    const upgrade: Upgrade = { url, headers, status: this.#statusFor(url, headers) };
    this.upgrades.push(upgrade);
    if (upgrade.status !== 101) return this.#turnAway(socket, upgrade.status);
    this.#server.handleUpgrade(incoming, socket, head, (client) =>
      converse(this.#engine, client, upgrade),
    );
  }

  #statusFor(url: string, headers: Upgrade["headers"]): number {
    const { options, backend } = this.#engine;
    if (apiPath(url) !== "/responses") return 404;
    if (!this.#engine.authorizes(headers)) return 401;
    return options.upgradeStatus ?? (backend.speaksWebSocket ? 101 : 404);
  }

  #turnAway(socket: Duplex, status: number): void {
    const body = JSON.stringify({ error: new Refusal("The WebSocket upgrade was refused.").error });
    const head = [
      `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
      "connection: close",
      "content-type: application/json",
      `content-length: ${body.length}`,
      ...this.#headerLines,
    ];
    socket.on("error", () => socket.destroy());
    socket.end(`${head.join("\r\n")}\r\n\r\n${body}`, () => socket.destroy());
  }
}

function converse(engine: Engine, client: WebSocket, upgrade: Upgrade): void {
  const { url, headers } = upgrade;
  const chains: Chains = new Map();
  // Requests of one lane are answered in order, and lanes side by side.
  const lanes = new Map<unknown, Promise<void>>();
  client.on("error", () => client.terminate());
  client.on("close", (code, reason) =>
    Object.assign(upgrade, { closed: { code, reason: reason.toString() } }),
  );
  client.on("message", (raw: Buffer) => {
    const request = engine.receive({ transport: "websocket", method: "GET", url, headers, raw });
    const message = tryParse(raw.toString());
    const lane = isObject(message) ? message.stream_id : undefined;
    const previous = lanes.get(lane) ?? Promise.resolve();
    lanes.set(
      lane,
      previous.then(() => answer(engine, wireOf(client), request, chains)),
    );
  });
}

async function answer(engine: Engine, wire: Wire, request: Arrival, chains: Chains): Promise<void> {
  const encode = (event: object): string =>
    JSON.stringify({ ...event, stream_id: request.body.stream_id });
  try {
    request.body = readBody(request.raw);
    if (request.body.type !== "response.create") {
      throw new Refusal("Expected a message of type 'response.create'.", { param: "type" });
    }
    const made = await engine.respond(request, chains);
    if ("chunks" in made) await deliver(wire, made.chunks);
    else await deliver(wire, eventsBefore(made.fault, made.events).map(encode), made.fault);
  } catch (thrown) {
    const { status, error } = engine.refuse(request, thrown);
    await wire.write(encode({ type: "error", status, error }));
  }
}

function wireOf(client: WebSocket): Wire {
  const send = (data: string | Uint8Array, fin: boolean): Promise<boolean> =>
    new Promise((resolve) => client.send(data, { fin }, (error) => resolve(!error)));
  return {
    write: (chunk) => send(chunk, true),
    writeFragment: (text) => send(text, false),
    finish: () => {},
    hangUp: (closeCode = 1000) => client.close(closeCode),
    reset: () => client.terminate(),
  };
}
