import type { IncomingMessage, ServerResponse } from "node:http";
import type { ExchangeContext, Route } from "@callward/exchange";
import type { Capture } from "../capture.js";
import type { ProxyLimits } from "../config/schema.js";
import type { Monitor } from "../monitor/monitor.js";
import { collect, decoded } from "./encoding.js";
import type { Upstream } from "./upstream.js";

/** One request or upgrade on its way through the proxy. */
export interface Passage {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly upstream: Upstream;
  /** What follows the prefix in the URL, with its query. */
  readonly target: string;
  /** `undefined` for traffic that is only passed on. */
  readonly route: Route | undefined;
  readonly context: ExchangeContext;
  readonly limits: ProxyLimits;
  readonly monitor: Monitor;
  readonly capture: Capture | undefined;
}

/** A GET with the client's credentials, by which the guard recovers state that it lost. */
export async function readBack(
  request: IncomingMessage,
  upstream: Upstream,
  target: string,
  limits: ProxyLimits,
): Promise<string | undefined> {
  const headers = upstream.headersFor(request.headers);
  for (const name of ["content-length", "content-encoding", "content-type", "accept-encoding"])
    delete headers[name];
  const answer = await upstream.send({
    method: "GET",
    target,
    headers: { ...headers, accept: "application/json" },
    onStart(outgoing) {
      const cancel = (): void => void outgoing.destroy();
      request.socket.once("close", cancel);
      outgoing.once("close", () => request.socket.off("close", cancel));
    },
  });
  const body = await collect(
    decoded(answer, answer.headers["content-encoding"], limits) ?? answer,
    limits.held,
  );
  return answer.statusCode === 200 ? body.toString() : undefined;
}
