import http, {
  type ClientRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type OutgoingHttpHeaders,
} from "node:http";
import https from "node:https";
import { Readable } from "node:stream";
import { urlToHttpOptions } from "node:url";
import { TOKEN_HEADER } from "../access.js";
import { ANTHROPIC_URL, OPENAI_URL } from "../base-url.js";
import type { Withheld } from "../client-credentials.js";
import type { Config, ProxyLimits } from "../config/schema.js";
import {
  codeOf,
  connectTimeout,
  idleTimeout,
  noTunnel,
  Outage,
  type ProxyError,
  unreachable,
} from "../errors.js";
import { readPastFailedWrites } from "./early-answer.js";
import { agentFor } from "./forward-proxy.js";
import { endToEnd } from "./headers.js";
import { isSlowLink, watchForSlowLink } from "./slow-link.js";

interface Endpoint {
  readonly url: string;
  readonly apiKey?: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly query: Readonly<Record<string, string>>;
}

export interface UpstreamRequest {
  readonly method: string;
  /** What follows the prefix in the client's URL, with its query. */
  readonly target: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: Uint8Array | readonly Uint8Array[] | Readable | undefined;
  /** Told of each request as it starts, so that it can be cancelled. */
  readonly onStart: (request: ClientRequest) => void;
  /** Whether the upstream may get this request twice. Default: only a GET. */
  readonly isRepeatable?: () => boolean;
}

/** Resolves when it is time to try again, or with false if the request is to fail. */
export type WhileDown = (outage: Outage) => Promise<boolean>;

/** Just under the five seconds after which many servers close an idle connection. */
const FREE_SOCKET_MS = 4000;

/** A connection that closes this soon was closing already. Any later, work may have begun. */
const STALE_MS = 1000;

const CHATGPT: Endpoint = { url: "https://chatgpt.com/backend-api/codex", headers: {}, query: {} };

const ANTHROPIC: Endpoint = { url: ANTHROPIC_URL, headers: {}, query: {} };

/** Stands for a prefix, since Anthropic's clients share `/v1` with OpenAI's. */
export const FOR_ANTHROPIC = "anthropic";

const NO_ANSWER = Object.assign(new Error("no answer"), { code: "EPROTO" });

/** One backend. Nothing in a client's request can change the host that it goes to. */
export class Upstream {
  readonly agent: http.Agent;
  readonly base: URL;
  /**
   * The same server from its origin, where its own API is. `undefined` if the base URL has a path
   * other than `/v1`: the origin may then be a gateway, with other things behind it.
   */
  readonly root: Upstream | undefined;
  readonly #headers: Readonly<Record<string, string>>;
  readonly #query: URLSearchParams;
  readonly #limits: ProxyLimits;
  readonly #endpoint: Endpoint;
  readonly #config: Config;
  #isWithheld: Withheld | undefined;
  #whileDown: WhileDown | undefined;

  constructor(endpoint: Endpoint, config: Config, agent?: http.Agent) {
    this.base = new URL(endpoint.url);
    this.#headers = Object.fromEntries(
      Object.entries(endpoint.headers).map(([name, value]) => [name.toLowerCase(), value]),
    );
    this.#query = new URLSearchParams({
      ...Object.fromEntries(this.base.searchParams),
      ...endpoint.query,
    });
    this.#limits = config.limits;
    this.#endpoint = endpoint;
    this.#config = config;
    this.agent = agent ?? agentFor(this.base, { keepAlive: true, timeout: FREE_SOCKET_MS });
    if (this.#basePath === "") this.root = this;
    else if (this.#basePath === "/v1") {
      const url = Object.assign(new URL(this.base), { pathname: "/" }).href;
      this.root = new Upstream({ ...endpoint, url }, config, this.agent);
    }
  }

  get #basePath(): string {
    return this.base.pathname.replace(/\/+$/, "");
  }

  get #protocol(): typeof http | typeof https {
    return this.base.protocol === "https:" ? https : http;
  }

  /** The same backend, on the same connections, to which these parts of a request never go. */
  withholding(isWithheld: Withheld): Upstream {
    const upstream = new Upstream(this.#endpoint, this.#config, this.agent);
    upstream.#isWithheld = isWithheld;
    return upstream;
  }

  /** The same backend, for a request that waits while it is down. */
  waiting(whileDown: WhileDown | undefined): Upstream {
    if (!whileDown) return this;
    const upstream = new Upstream(this.#endpoint, this.#config, this.agent);
    upstream.#isWithheld = this.#isWithheld;
    upstream.#whileDown = whileDown;
    return upstream;
  }

  pathFor(target: string): string {
    const path = this.#basePath + target;
    if (this.#query.size === 0 && !this.#isWithheld) return path;
    const [, pathname = "", query = ""] = /^([^?]*)\??(.*)$/s.exec(path) ?? [];
    const isPassedOn = (pair: string): boolean =>
      [...new URLSearchParams(pair)].every(
        ([name, value]) => !this.#query.has(name) && !this.#isWithheld?.(name, value),
      );
    const pairs = [...query.split("&").filter(isPassedOn), this.#query.toString()].filter(Boolean);
    return pairs.length > 0 ? `${pathname}?${pairs.join("&")}` : pathname;
  }

  headersFor(received: IncomingHttpHeaders): OutgoingHttpHeaders {
    const headers = endToEnd(received);
    for (const name of ["host", "expect", TOKEN_HEADER]) delete headers[name];
    for (const name of Object.keys(headers)) {
      if (this.#isWithheld?.(name, String(headers[name]))) delete headers[name];
    }
    const { tokens } = this.#config;
    for (const name of ["authorization", "x-api-key"]) {
      const isOwnToken = tokens.some((token) => ` ${String(received[name])}`.endsWith(` ${token}`));
      if (isOwnToken || this.#endpoint.apiKey !== undefined) delete headers[name];
    }
    return Object.assign(headers, this.#headers);
  }

  /** Resolves with the head of the answer. A redirect is an answer like any other. */
  async send(request: UpstreamRequest): Promise<IncomingMessage> {
    for (;;) {
      const wasSlow = isSlowLink(this.agent);
      try {
        return await this.#sendPastStale(request);
      } catch (error) {
        if (!(error instanceof Outage) || request.body instanceof Readable) throw error;
        const hasMoreTime = isSlowLink(this.agent) && !wasSlow;
        if (!hasMoreTime && !(await this.#whileDown?.(error))) throw error;
      }
    }
  }

  async #sendPastStale(request: UpstreamRequest): Promise<IncomingMessage> {
    const { isRepeatable = () => request.method === "GET" } = request;
    let wasStale = (): boolean => false;
    const onStart = (outgoing: ClientRequest): void => {
      wasStale = watchForStaleSocket(outgoing);
      request.onStart(outgoing);
    };
    try {
      return await this.#sendOnce({ ...request, onStart });
    } catch (error) {
      if (!wasStale() || !isRepeatable()) throw error;
      // The other idle connections may be as stale, and the agent would pick one of them.
      for (const socket of Object.values(this.agent.freeSockets).flat()) socket?.destroy();
      return this.#sendOnce(request);
    }
  }

  #sendOnce(request: UpstreamRequest): Promise<IncomingMessage> {
    const { method, target, headers, body, onStart } = request;
    const options = {
      ...urlToHttpOptions(this.base),
      path: this.pathFor(target),
      method,
      headers,
      agent: this.agent,
      timeout: this.#limits.idle,
    };
    const outgoing = this.#protocol.request(options);
    const answered = this.#answerTo(outgoing);
    outgoing.once("socket", readPastFailedWrites);
    onStart(outgoing);
    if (body instanceof Readable) body.pipe(outgoing);
    else {
      const pieces = body instanceof Uint8Array ? [body] : (body ?? []);
      for (const piece of pieces.slice(0, -1)) outgoing.write(piece);
      outgoing.end(pieces.at(-1));
    }
    return answered;
  }

  // Apart from `send`, so that these listeners do not keep the request's body alive.
  #answerTo(outgoing: ClientRequest): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      let answer: IncomingMessage | undefined;
      this.limitConnecting(outgoing, reject);
      outgoing.on("timeout", () => {
        const error = idleTimeout("upstream", this.#limits.idle);
        reject(error);
        (answer ?? outgoing).destroy(error);
      });
      outgoing.on("response", (received) => resolve((answer = received)));
      // The event has no status where a plain request needs no tunnel.
      outgoing.once("proxyConnect", ({ statusCode = 200 }: { statusCode?: number }) => {
        if (statusCode < 500) return;
        reject(noTunnel(this.base.host, statusCode));
        outgoing.once("response", (refusal) => refusal.resume());
      });
      outgoing.on("error", (error) => reject(unreachable(this.base.host, error)));
      // An answer that is none, such as a 101, closes the request with no other event.
      outgoing.on("close", () => answer ?? reject(unreachable(this.base.host, NO_ANSWER)));
    });
  }

  limitConnecting(outgoing: ClientRequest, onTimeout: (error: ProxyError) => void): void {
    if (outgoing.reusedSocket) return;
    const noteFailure = watchForSlowLink(outgoing, this.agent, this.#limits.connect);
    outgoing.prependOnceListener("error", noteFailure);
    const timer = setTimeout(() => {
      noteFailure();
      onTimeout(connectTimeout(this.base.host, this.#limits.connect));
      outgoing.destroy();
    }, this.#limits.connect);
    const stop = (): void => clearTimeout(timer);
    const connected = this.base.protocol === "https:" ? "secureConnect" : "connect";
    outgoing.once("socket", (socket) =>
      socket.connecting ? socket.once(connected, stop) : stop(),
    );
    outgoing.once("close", stop);
  }
}

/** Gives a test for whether the request failed on a kept connection that the upstream had closed. */
function watchForStaleSocket(outgoing: ClientRequest): () => boolean {
  const start = performance.now();
  let isUnanswered = (): boolean => false;
  let isClosed = false;
  outgoing.once("socket", (socket) => {
    const { bytesRead } = socket;
    isUnanswered = () => socket.bytesRead === bytesRead;
  });
  outgoing.once("error", (error) => (isClosed = ["ECONNRESET", "EPIPE"].includes(codeOf(error))));
  return () =>
    outgoing.reusedSocket && isClosed && isUnanswered() && performance.now() - start < STALE_MS;
}

/** The upstream behind `/v1`. */
export function mainUpstreamOf(config: Config): Upstream {
  const { upstream } = config;
  const { url = OPENAI_URL, apiKey, apiKeyHeader: named } = upstream;
  // Anthropic takes an API key in a header of its own.
  const isAnthropics = named.toLowerCase() === "authorization" && apiKey?.startsWith("sk-ant-api");
  const apiKeyHeader = isAnthropics ? "x-api-key" : named;
  const key = apiKey && {
    [apiKeyHeader]: apiKeyHeader.toLowerCase() === "authorization" ? `Bearer ${apiKey}` : apiKey,
  };
  return new Upstream({ ...upstream, url, headers: { ...upstream.headers, ...key } }, config);
}

/** The upstream behind each prefix that clients use. All may have the same one. */
export function upstreamsOf(config: Config): Map<string, Upstream> {
  const { upstream, chatgptUpstream, anthropicUpstream } = config;
  const main = mainUpstreamOf(config);
  const chatgpt = chatgptUpstream ?? (upstream.url ? undefined : CHATGPT);
  const anthropic = anthropicUpstream ?? (upstream.url ? undefined : ANTHROPIC);
  return new Map([
    ["/v1", main],
    ["/backend-api/codex", chatgpt ? new Upstream(chatgpt, config) : main],
    [FOR_ANTHROPIC, anthropic ? new Upstream(anthropic, config) : main],
  ]);
}
