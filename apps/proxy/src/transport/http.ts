import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import {
  guardHttp,
  type HttpResult,
  RequestError,
  type Route,
  type SendOptions,
  targetFor,
} from "@callward/exchange";
import type { Saver } from "../capture.js";
import { Answer } from "./answer.js";
import type { ProxiedRequest } from "./proxied-request.js";
import { readBody } from "./request-body.js";
import type { UpstreamRequest } from "./upstream.js";

type Send = (
  body: UpstreamRequest["body"],
  headers: OutgoingHttpHeaders,
  options?: SendOptions,
) => Promise<Answer>;

/** One HTTP request, in its phases: read, guard and send, then pass the answer back. */
export async function proxyHttp(proxied: ProxiedRequest): Promise<void> {
  const { request, response, route, upstream, context } = proxied;
  const send = sender(proxied);
  if (route) {
    const frees: (() => void)[] = [];
    function count(bytes: number): void {
      // This also stops the decoding of a body that nobody awaits an answer to.
      if (response.destroyed) {
        throw new RequestError({ code: "callward_client_left", message: "The client left." });
      }
      if (context.reserve) frees.push(context.reserve(bytes));
    }
    const { answer, filter, status, contentType, save } = await guardAndSend(
      proxied,
      route,
      send,
      count,
    );
    for (const free of frees.splice(0)) free();
    if (contentType) answer.relabel(contentType);
    if (status) return answer.passBack(proxied, filter, undefined, status);
    return answer.passBack(proxied, filter, filter && save?.response);
  }
  const headers = upstream.headersFor(request.headers);
  if (request.headers["transfer-encoding"]) headers["transfer-encoding"] = "chunked";
  const isRead =
    request.method === "GET" && !headers["transfer-encoding"] && !headers["content-length"];
  const answer = await send(isRead ? undefined : request, headers, {
    path: undefined,
    isRepeatable: () => isRead,
  });
  return answer.passBack(proxied);
}

/** Sends on the client's behalf, and cancels what it sent when the client leaves. */
function sender({ request, response, upstream, target }: ProxiedRequest): Send {
  let outgoing: ClientRequest | undefined;
  // Once its answer is complete a request has let go of its socket, and this does nothing.
  response.once("close", () => outgoing?.destroy());
  const onStart = (started: ClientRequest): void => {
    outgoing = response.destroyed ? started.destroy() : started;
  };
  const method = request.method ?? "GET";
  return async (body, headers, options) => {
    const path = targetFor(target, options?.path);
    const isRepeatable = (): boolean => !response.destroyed && Boolean(options?.isRepeatable());
    return new Answer(
      await upstream.send({ method, target: path, headers, body, onStart, isRepeatable }),
    );
  };
}

/** Only this function sees the request's body, so the body is let go when it returns. */
async function guardAndSend(
  proxied: ProxiedRequest,
  route: Route,
  send: Send,
  count: (bytes: number) => void,
): Promise<HttpResult<Answer> & { save: Saver | undefined }> {
  const { request, upstream, context, limits, capture } = proxied;
  const { raw, plain } = await readBody(request, limits, count);
  const save = capture?.exchange(plain ?? raw);

  function sendBytes(
    edited: readonly Uint8Array[] | undefined,
    options?: SendOptions,
  ): Promise<Answer> {
    const body = edited ?? [raw];
    const length = body.reduce((sum, piece) => sum + piece.length, 0);
    const headers = { ...upstream.headersFor(request.headers), ...withoutZstd(request) };
    if (length > 0) headers["content-length"] = length;
    if (edited !== undefined) delete headers["content-encoding"];
    return send(body, headers, options);
  }

  async function readRefusal(answer: Answer): Promise<string> {
    const text = await answer.text(limits);
    save?.refusal(answer.status, text);
    return text;
  }

  const result = await guardHttp<Answer>(
    {
      route,
      body: plain,
      send: (edited, options) =>
        sendBytes(edited === undefined ? edited : [Buffer.from(edited)], options),
      sendBytes,
      readRefusal,
      headerOf: (answer, name) => answer.header(name),
      peek: (answer, look, ms) => answer.peek(look, ms, limits),
      discard: (answer) => answer.discard(),
    },
    context,
  );
  // The guard has no use for the body of a redirect, but a capture keeps it.
  const { answer } = result;
  if (save && answer.status >= 300 && answer.status < 400) await readRefusal(answer);
  return { ...result, save };
}

/** We can read zstd only once it is all there, which would hold a stream back. */
function withoutZstd({ headers }: IncomingMessage): OutgoingHttpHeaders {
  const accepted = headers["accept-encoding"];
  if (!accepted?.includes("zstd")) return {};
  const others = accepted.split(",").filter((coding) => !coding.includes("zstd"));
  return { "accept-encoding": others.join(",").trim() || "identity" };
}
