import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";

export const REQUEST_ID_HEADER = "x-callward-request-id";

const HOP_BY_HOP = new Set([
  "connection",
  "keep-alive",
  "proxy-authenticate",
  "proxy-authorization",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
]);

/** A copy without the headers that concern one connection, a WebSocket handshake's among them. */
export function endToEnd(headers: IncomingHttpHeaders): OutgoingHttpHeaders {
  const listed = headers.connection?.toLowerCase().split(/\s*,\s*/);
  const kept: OutgoingHttpHeaders = {};
  for (const name of Object.keys(headers)) {
    if (HOP_BY_HOP.has(name) || listed?.includes(name) || name.startsWith("sec-websocket-")) {
      continue;
    }
    kept[name] = headers[name];
  }
  return kept;
}
