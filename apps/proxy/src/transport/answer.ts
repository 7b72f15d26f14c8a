import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import type { BodyFilter } from "@callward/exchange";
import type { ProxyLimits } from "../config/schema.js";
import { brokenAnswer, codeOf } from "../errors.js";
import { collect, decoded, decompress } from "./encoding.js";
import { endToEnd } from "./headers.js";
import type { ProxiedRequest } from "./proxied-request.js";
import { pump } from "./pump.js";

/** What the upstream answered. Its body can be looked at and still be passed on. */
export class Answer {
  readonly status: number;
  readonly #head: IncomingMessage;
  #body: Readable;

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
    if (response.hasHeader("x-callward-request-id")) delete headers["x-callward-request-id"];
    const plain = filter && decoded(this.#body, received["content-encoding"], limits);
    if (plain) {
      delete headers["content-encoding"];
      delete headers["content-length"];
    }
    // A body in an encoding that we cannot read goes on unguarded, and its turn must still end.
    if (filter && !plain) await filter.end();
    const writeHead = (): void => void response.writeHead(status, headers);
    // A reasoning model may say nothing for minutes, and the client should know it is connected.
    if (this.#head.readableLength === 0 && received["content-type"]?.includes("event-stream")) {
      writeHead();
      response.flushHeaders();
    }
    if (this.status >= 400) monitor.upstreamError(this.status >= 500 ? "status_5xx" : "status_4xx");

    const source = plain ?? this.#body;
    if (save) source.on("data", save);
    const broken = await pump({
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
