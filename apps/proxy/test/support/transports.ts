// A client that is written the same way for every transport.
import { fromSse, request } from "@callward/fixtures";
import { type clientsOf, read, responseIn } from "./rig.js";

export const STREAMS = ["SSE", "WebSocket"] as const;
export const TRANSPORTS = ["JSON", ...STREAMS] as const;
/** Until the head of the answer has come, JSON and SSE are one. */
export const WIRES = ["HTTP", "WebSocket"] as const;

type Clients = ReturnType<typeof clientsOf>;

interface Address {
  path?: string;
  headers?: Record<string, string>;
}

/** Sends a request or a handshake, and gives the HTTP answer. */
export async function knock(wire: (typeof WIRES)[number], clients: Clients, address?: Address) {
  if (wire === "HTTP") return clients.send(request(), address);
  return read((await clients.connect(address)).head);
}

/** Gives a function that takes one turn. On a WebSocket, all its turns share one connection. */
export async function clientOn(
  transport: (typeof TRANSPORTS)[number],
  clients: Clients,
  address?: Address,
) {
  const socket = transport === "WebSocket" ? await clients.connect(address) : undefined;
  return async (body: object) => {
    if (socket) return outcomeOf(await socket.turn(body));
    const answer = await clients.send({ ...body, stream: transport === "SSE" }, address);
    if (transport === "SSE") return outcomeOf(answer.events);
    return { events: [], response: answer.json, error: answer.json.error };
  };
}

function outcomeOf(events) {
  const response = responseIn(events);
  return { events, response, error: events.at(-1).error ?? response.error };
}

/** Sends a request whose answer may stall or break off. */
export async function startStream(
  transport: (typeof STREAMS)[number],
  clients: Clients,
  body: object,
) {
  if (transport === "WebSocket") {
    const { socket, create, messages, events, closed } = await clients.connect();
    create(body);
    return {
      hasBegun: () => messages.length > 0,
      leave: () => socket.terminate(),
      toEnd: () => closed.then(({ code }) => ({ events: events(), ending: code })),
    };
  }
  const head = await clients.open(body);
  return {
    hasBegun: () => true,
    leave: () => head.destroy(),
    async toEnd() {
      const { status, text, isCut } = await read(head);
      return { events: status === 200 ? fromSse(text) : [], ending: isCut ? "cut" : "whole" };
    },
  };
}
