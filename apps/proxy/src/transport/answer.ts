import type { IncomingMessage } from "node:http";
import { finished, Readable } from "node:stream";
import type { BodyFilter } from "@callward/exchange";
import type { ProxyLimits } from "../config/schema.js";
import { brokenAnswer, codeOf } from "../errors.js";
import { collect, decoded, decompress } from "./encoding.js";
import { endToEnd, REQUEST_ID_HEADER } from "./headers.js";
import type { ProxiedRequest } from "./proxied-request.js";
import { pump } from "./pump.js";

/** What the upstream answered. Its body can be looked at and still be passed on. */
export class Answer {
  readonly status: number;
  readonly #head: IncomingMessage;
  #body: Readable;
  readonly #peeked: Uint8Array[] = [];

  constructor(head: IncomingMessage) {
    this.status = head.statusCode ?? 502;
    this.#head = head;
    this.#body = head;
  }

  async text(limits: ProxyLimits): Promise<string> {
    const bytes = await collect(this.#body, limits.held).catch((error: unknown) => {
      throw brokenAnswer(error);
    });
    this.#body = Readable.from([bytes]);
    const encoding = this.#head.headers["content-encoding"] ?? "identity";
    return (await decompress(bytes, encoding, limits).catch(() => bytes)).toString();
  }

  header(name: string): string | undefined {
    return this.#head.headers[name]?.toString();
  }

  /** Shows `look` the first chunks, until it gives false, the body ends or `ms` have passed. */
  async peek(look: (chunk: Uint8Array) => boolean, ms: number, limits: ProxyLimits): Promise<void> {
    const { headers } = this.#head;
    const body = decoded(this.#body, headers["content-encoding"], limits);
    if (!body) return;
    delete headers["content-encoding"];
    this.#body = body;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(stop, ms);
      const unwatch = finished(body, stop);
      const onReadable = (): void => {
        for (let chunk: Uint8Array | null; (chunk = body.read() as Uint8Array | null); ) {
          this.#peeked.push(chunk);
          if (!look(chunk)) return stop();
        }
      };
      function stop(): void {
        clearTimeout(timer);
        unwatch();
        // A break before the relay begins is read from the stream's state, and must not throw.
        body?.off("readable", onReadable).on("error", () => {});
        resolve();
      }
      body.on("readable", onReadable);
    });
  }

  discard(): void {
    if (!this.#head.complete) this.#head.destroy();
    else this.#body.resume();
  }

  /** For a body that a filter turns into another kind. */
  relabel(contentType: string): void {
    this.#head.headers["content-type"] = contentType;
  }

  /** @param save Gets each chunk of the body before the filter does. */
  async passBack(
    { response, limits, monitor }: ProxiedRequest,
    filter?: BodyFilter,
    save?: (chunk: Uint8Array) => void,
    status: number = this.status,
  ): Promise<void> {
    const received = this.#head.headers;
    const headers = endToEnd(received);
    // With two proxies in a row, the id is that of the one which the client talks to.
    if (response.hasHeader(REQUEST_ID_HEADER)) delete headers[REQUEST_ID_HEADER];
    const plain = filter && decoded(this.#body, received["content-encoding"], limits);
    if (plain) {
      delete headers["content-encoding"];
      delete headers["content-length"];
    }
    // A body in an encoding that we cannot read goes on unguarded, and its turn must still end.
    if (filter && !plain) await filter.end();
    const writeHead = (): void => void response.writeHead(status, headers);
    // A reasoning model may say nothing for minutes, and the client should know it is connected.
    const start = this.#peeked.splice(0);
    if (
      start.length + this.#head.readableLength === 0 &&
      received["content-type"]?.includes("event-stream")
    ) {
      writeHead();
      response.flushHeaders();
    }
    if (this.status >= 400) monitor.upstreamError(this.status >= 500 ? "status_5xx" : "status_4xx");

    const source = plain ?? this.#body;
    if (save) for (const chunk of start) save(chunk);
    if (save) source.on("data", save);
    const broken = await pump({
      start,
      source,
      filter: plain && filter,
      response,
      writeHead,
      stallMs: limits.idle,
      hasEndMark: "content-length" in received || "transfer-encoding" in received,
    });
    if (broken) monitor.upstreamError("broken_stream", codeOf(broken));
  }
}
