import type { ClientRequest, IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { guardHttp, type HttpResult, LimitError, type Route } from "@callward/exchange";
import { codeOf, Refusal } from "../errors.js";
import { collect, decoded, decompress } from "./encoding.js";
import { endToEnd } from "./headers.js";
import type { Passage } from "./passage.js";
import { pump } from "./pump.js";
import { readBody } from "./request-body.js";
import type { UpstreamRequest } from "./upstream.js";

export interface Answer {
  readonly status: number;
  readonly head: IncomingMessage;
  /** The head's own stream, unless the body has already been read from that. */
  body: Readable;
}

type Send = (changes: Partial<UpstreamRequest>) => Promise<Answer>;

/** One HTTP exchange, in its phases: read, guard and send, then pass the answer back. */
export async function proxyHttp(passage: Passage): Promise<void> {
  const { request, route } = passage;
  const send = sender(passage);
  const result = route
    ? await guard(passage, route, send)
    : { answer: await send({ body: request }), filter: undefined };
  await passBack(passage, result);
}

function sender({ request, response, upstream, target }: Passage): Send {
  let outgoing: ClientRequest | undefined;
  // Once its answer is complete a request has let go of its socket, and this does nothing.
  response.once("close", () => outgoing?.destroy());
  const onStart = (started: ClientRequest): void => {
    outgoing = response.destroyed ? started.destroy() : started;
  };
  const headers = upstream.headersFor(request.headers);
  if (request.headers["transfer-encoding"]) headers["transfer-encoding"] = "chunked";
  const method = request.method ?? "GET";
  return async (changes) => {
    const head = await upstream.send({
      method,
      target,
      onStart,
      ...changes,
      headers: withHeaders(headers, changes.headers),
    });
    return answerOf(head);
  };
}

export const answerOf = (head: IncomingMessage): Answer => ({
  status: head.statusCode ?? 502,
  head,
  body: head,
});

const withHeaders = (
  headers: UpstreamRequest["headers"],
  changes: UpstreamRequest["headers"] = {},
): UpstreamRequest["headers"] =>
  Object.fromEntries(
    Object.entries({ ...headers, ...changes }).filter(([, value]) => value !== undefined),
  );

async function guard(
  passage: Passage,
  route: Route,
  send: Send,
): Promise<HttpResult<Answer> & { save?: Save }> {
  const { request, context, limits, monitor, capture } = passage;
  const { raw, plain } = await readBody(request, limits);
  let readAt: number | undefined = performance.now();
  const saved = capture?.open("http", passage, plain ?? raw);

  const result = await guardHttp<Answer>(
    {
      route,
      body: plain,
      send(edited) {
        const body = edited === undefined ? raw : Buffer.from(edited);
        const length = body.length > 0 || request.method === "POST" ? body.length : undefined;
        const headers = {
          "content-length": length,
          "transfer-encoding": undefined,
          ...(edited !== undefined && { "content-encoding": undefined }),
          ...withoutZstd(request.headers["accept-encoding"]),
        };
        if (readAt !== undefined) monitor.addedLatency(performance.now() - readAt);
        readAt = undefined;
        return send({ body, headers });
      },
      async peek(answer) {
        const bytes = await collect(answer.body, limits.held);
        answer.body = Readable.from([bytes]);
        const encoding = answer.head.headers["content-encoding"] ?? "identity";
        return (await decompress(bytes, encoding, limits).catch(() => bytes)).toString();
      },
    },
    context,
  );
  return { ...result, save: saved };
}

type Save = ((chunk: Uint8Array) => void) | undefined;

/** We can read zstd only once it is all there, which would hold a stream back. */
function withoutZstd(accepted: string | undefined): { "accept-encoding"?: string } {
  if (!accepted?.includes("zstd")) return {};
  const others = accepted.split(",").filter((coding) => !coding.includes("zstd"));
  return { "accept-encoding": others.join(",").trim() || "identity" };
}

export async function passBack(
  { response, limits, monitor }: Passage,
  { answer, filter, save }: HttpResult<Answer> & { save?: Save },
): Promise<void> {
  const headers = endToEnd(answer.head.headers);
  const plain = filter && decoded(answer.body, answer.head.headers["content-encoding"], limits);
  if (plain) {
    delete headers["content-encoding"];
    delete headers["content-length"];
  }
  const writeHead = (): void => void response.writeHead(answer.status, headers);
  // A reasoning model may say nothing for minutes, and the client should know that it is connected.
  const isQuiet = answer.head.readableLength === 0;
  if (isQuiet && answer.head.headers["content-type"]?.includes("event-stream")) {
    writeHead();
    response.flushHeaders();
  }
  if (answer.status >= 400)
    monitor.upstreamError(answer.status >= 500 ? "status_5xx" : "status_4xx");

  const source = plain ?? answer.body;
  if (save) source.on("data", save);
  const pumping = { source, filter: plain && filter, response, writeHead, stallMs: limits.idle };
  const broken = await pump(pumping).catch((error: unknown) => {
    if (error instanceof LimitError) throw error;
    throw new Refusal(
      502,
      "callward_upstream_broke",
      `The upstream's answer broke off: ${codeOf(error)}.`,
    );
  });
  if (broken && !response.destroyed) monitor.upstreamError("broken_stream", codeOf(broken));
}
