import type { IncomingHttpHeaders } from "node:http";
import { asObject, type JsonObject } from "@callward/core/internal";
import { collect } from "../transport/encoding.js";
import type { Upstream } from "../transport/upstream.js";

/**
 * All that the proxy asks of its own accord. None runs a model, as LiteLLM's plain `/health` would,
 * and only those of `ServerFacts.load` change the server.
 */
export type Question =
  | { readonly path: "/v1/models" | "/props" | "/version" | "/model/info" }
  | { readonly path: "/api/ps" | "/api/version" | "/api/v0/models" }
  | { readonly path: "/health/readiness" | "/health/liveliness" }
  | { readonly path: `/props?${string}` }
  | { readonly path: "/api/show" | "/api/generate"; readonly body: { readonly model: string } };

export interface ServerReply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** `undefined` unless the body is JSON, and came whole within the limits. */
  readonly json: unknown;
}

const TIMEOUT_MS = 2000;
/** Ollama's description of a model includes its licence and a list of its tensors. */
const MAX_BYTES = 2 * 1024 * 1024;

/**
 * Asks the upstream's server about itself, with the configured headers and none of a client's.
 * Gives `undefined` if no reply begins in time. A redirect is not followed.
 */
export async function replyTo(
  upstream: Upstream,
  question: Question,
  timeoutMs: number = TIMEOUT_MS,
): Promise<ServerReply | undefined> {
  // Where the origin is out of bounds, the list of models is still under the base URL.
  if (!upstream.root && question.path !== "/v1/models") return undefined;
  const server = upstream.root ?? upstream;
  const body = "body" in question ? Buffer.from(JSON.stringify(question.body)) : undefined;
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const head = await server.send({
      method: body ? "POST" : "GET",
      target: upstream.root ? question.path : "/models",
      headers: server.headersFor({
        accept: "application/json",
        ...(body && { "content-type": "application/json" }),
      }),
      body,
      isRepeatable: () => !signal.aborted,
      onStart(outgoing) {
        const cancel = (): void => void outgoing.destroy();
        signal.addEventListener("abort", cancel);
        outgoing.once("close", () => signal.removeEventListener("abort", cancel));
      },
    });
    const json = await collect(head, MAX_BYTES)
      .then((bytes): unknown => JSON.parse(bytes.toString()))
      .catch(() => undefined);
    return { status: head.statusCode ?? 0, headers: head.headers, json };
  } catch {
    return undefined;
  }
}

export const objectIn = (reply: ServerReply | undefined): JsonObject | undefined =>
  reply?.status === 200 ? asObject(reply.json) : undefined;

/** Gives `undefined` unless the server answers with a JSON object. */
export const ask = async (
  upstream: Upstream,
  question: Question,
): Promise<JsonObject | undefined> => objectIn(await replyTo(upstream, question));
