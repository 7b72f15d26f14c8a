import type { ServerResponse } from "node:http";
import { errorBodyFor } from "@callward/core/internal";
import { LimitError, RequestError } from "@callward/exchange";
import { speaksMessages } from "./anthropic-client.js";
import { trustAdvice } from "./transport/authorities.js";

/** An error of the proxy itself, as opposed to a refusal by the backend. The message never quotes the request. */
export class ProxyError extends Error {
  override readonly name: string = "ProxyError";
  readonly status: number;
  readonly code: string;
  readonly headers: Readonly<Record<string, string>>;

  constructor(status: number, code: string, message: string, headers: Record<string, string> = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.headers = headers;
  }
}

export const codeOf = (error: unknown): string =>
  error instanceof Error ? ((error as NodeJS.ErrnoException).code ?? error.name) : "unknown";

/** No connection to the upstream could be made, which time may mend. */
export class Outage extends ProxyError {}

const NO_CONNECTION =
  /^E(CONNREFUSED|(HOST|NET)(UNREACH|DOWN)|NOTFOUND|AI_AGAIN|TIMEDOUT|ADDRNOTAVAIL)$/;
const UNKNOWN_AUTHORITY = /SELF_SIGNED|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/;

/** The code only: the text of a network error can hold addresses from the request. */
export function unreachable(host: string, cause: unknown): ProxyError {
  if (cause instanceof ProxyError) return cause;
  const code = codeOf(cause);
  const advice = UNKNOWN_AUTHORITY.test(code) ? ` ${trustAdvice()}` : "";
  return new (NO_CONNECTION.test(code) ? Outage : ProxyError)(
    502,
    "callward_upstream_unreachable",
    `callward could not reach the upstream at ${host}: ${code}.${advice}`,
  );
}

export const noTunnel = (host: string, status: number): Outage =>
  new Outage(
    502,
    "callward_upstream_unreachable",
    `callward could not reach the upstream at ${host}: the forward proxy answered ${status}.`,
  );

export const connectTimeout = (host: string, ms: number): Outage =>
  new Outage(
    504,
    "callward_connect_limit",
    `callward could not connect to ${host} in ${ms} ms, the most that limits.connect allows.`,
  );

export const idleTimeout = (who: "upstream" | "client", ms: number): LimitError =>
  new LimitError("idle", `The ${who} was silent for ${ms} ms`);

export function asProxyError(error: unknown): ProxyError {
  if (error instanceof ProxyError) return error;
  if (error instanceof RequestError) {
    const headers = error.status === 503 ? { "retry-after": "1" } : {};
    return new ProxyError(error.status, error.code, error.message, headers);
  }
  return new ProxyError(500, "callward_internal_error", `callward failed with ${codeOf(error)}.`);
}

export const brokenAnswer = (cause: unknown): ProxyError | LimitError =>
  cause instanceof LimitError
    ? cause
    : new ProxyError(
        502,
        "callward_upstream_broke",
        `The upstream's answer broke off: ${codeOf(cause)}.`,
      );

export function sendError(response: ServerResponse, error: ProxyError): void {
  if (response.headersSent) return void response.destroy();
  const api = speaksMessages(response.req) ? "messages" : "responses";
  const body = Buffer.from(JSON.stringify(errorBodyFor(api, error)));
  const framing = { "content-type": "application/json", "content-length": body.length };
  response.writeHead(error.status, { ...error.headers, ...framing }).end(body);
}
