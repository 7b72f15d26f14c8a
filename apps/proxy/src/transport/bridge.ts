import type { Socket } from "node:net";
import { errorBodyFor } from "@callward/core/internal";
import { guardSocket, LimitError, type SocketGuard } from "@callward/exchange";
import { WebSocket } from "ws";
import { asProxyError, codeOf, idleTimeout, type ProxyError } from "../errors.js";
import { bodyTooLarge } from "./encoding.js";
import { Flow } from "./flow.js";
import type { ProxiedRequest } from "./proxied-request.js";

const GOING_AWAY = 1001;
const NO_STATUS = 1005;
const ABNORMAL = 1006;
const POLICY_VIOLATION = 1008;
const TOO_BIG = 1009;
const INTERNAL_ERROR = 1011;
const IDLE_POLL_MS = 25;

/** `ws` closes on an oversized message before it tells anyone, which leaves no time to say why. */
export class ClientSocket extends WebSocket {
  override close(code?: number, reason?: string | Buffer): void {
    if (code === TOO_BIG && reason === undefined) this.emit("oversized");
    super.close(code, reason);
  }
}

/** Carries messages between a client's WebSocket and the upstream's until either closes. */
export class Bridge {
  /** Resolves when both sockets are closed. */
  readonly closed: Promise<unknown>;
  readonly #client: WebSocket;
  readonly #upstream: WebSocket;
  readonly #proxied: ProxiedRequest;
  readonly #guard: SocketGuard | undefined;
  readonly #up: Flow;
  readonly #down: Flow;
  #idlePoll: NodeJS.Timeout | undefined;

  constructor(client: WebSocket, upstream: WebSocket, proxied: ProxiedRequest) {
    const { route, context, limits, monitor } = proxied;
    this.#client = client;
    this.#upstream = upstream;
    this.#proxied = proxied;
    const toUpstream = (message: Uint8Array, isBinary?: boolean): void =>
      this.#up.send(upstream, message, isBinary);
    const toClient = (message: Uint8Array, isBinary?: boolean): void => {
      batchWrites(proxied.request.socket);
      this.#down.send(client, message, isBinary);
    };
    const signal = { aborted: false };
    const guard = route && guardSocket({ toUpstream, toClient }, { ...context, signal });
    this.#guard = guard;
    const idle = setTimeout(() => this.#fail(idleTimeout("upstream", limits.idle)), limits.idle);
    const fail = (error: unknown): void => this.#fail(error);

    this.#up = new Flow(
      client,
      async (message, isBinary) => {
        idle.refresh();
        // Such a client gets the rest of its current response, and can start no other.
        if (!proxied.hasToken()) return this.closeIfRevoked();
        if (!guard || isBinary) return toUpstream(message, isBinary);
        await guard.fromClient(message);
      },
      fail,
    );
    this.#down = new Flow(
      upstream,
      (message, isBinary) => {
        idle.refresh();
        if (!guard || isBinary) return toClient(message, isBinary);
        return guard.fromUpstream(message);
      },
      fail,
    );

    upstream.on("error", (error) => {
      monitor.upstreamError("broken_stream", codeOf(error));
      if (isTooBig(error)) fail(new LimitError("event", `An event is over ${limits.event} bytes`));
    });
    client.on("oversized", () => this.#tell(asProxyError(bodyTooLarge(limits.body))));
    // `ws` has already closed the socket with the right code.
    client.on("error", () => {});
    this.closed = Promise.all([
      closing(client).then(async ([code, reason]) => {
        signal.aborted = upstream.readyState === upstream.OPEN;
        await this.#up.settled();
        close(upstream, code, reason);
      }),
      closing(upstream).then(async ([code, reason]) => {
        await Promise.all([this.#up.settled(), this.#down.settled()]);
        await guard?.end().catch(fail);
        close(client, code, reason);
      }),
    ]).finally(() => {
      clearTimeout(idle);
      clearInterval(this.#idlePoll);
    });
  }

  /** Closes the connection once no response is on its way. The client will reconnect elsewhere. */
  closeWhenIdle(code = GOING_AWAY, reason = "callward is shutting down"): void {
    this.#idlePoll ??= setInterval(() => {
      if (!this.#up.isBusy && !this.#down.isBusy && this.#guard?.isIdle) this.#close(code, reason);
    }, IDLE_POLL_MS).unref();
  }

  /** If the client's token is gone, closes the connection after its current response. */
  closeIfRevoked(): void {
    if (this.#proxied.hasToken()) return;
    const why = [POLICY_VIOLATION, "the client token was removed"] as const;
    // On traffic that is only passed on, nothing marks the end of a response.
    if (this.#guard) this.closeWhenIdle(...why);
    else this.#close(...why);
  }

  #close(code: number, reason: string): void {
    for (const socket of [this.#client, this.#upstream]) close(socket, code, reason);
  }

  terminate(): void {
    this.#client.terminate();
    this.#upstream.terminate();
  }

  #tell(error: ProxyError): void {
    this.#proxied.monitor.proxyError(error);
    this.#client.send(
      JSON.stringify({ type: "error", status: error.status, ...errorBodyFor("responses", error) }),
    );
  }

  #fail(cause: unknown): void {
    const error = asProxyError(cause);
    const isIdle = cause instanceof LimitError && cause.limit === "idle";
    if (!isIdle || !this.#guard?.isIdle) this.#tell(error);
    close(
      this.#client,
      isIdle ? GOING_AWAY : cause instanceof LimitError ? TOO_BIG : INTERNAL_ERROR,
      error.code,
    );
    this.#upstream.terminate();
  }
}

/** One write for all the messages that came in one read. */
function batchWrites(socket: Socket): void {
  if (socket.writableCorked) return;
  socket.cork();
  process.nextTick(() => socket.uncork());
}

const isTooBig = (error: unknown): boolean => codeOf(error) === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH";

const closing = (socket: WebSocket): Promise<[number, Buffer]> =>
  new Promise((resolve) => socket.once("close", (code, reason) => resolve([code, reason])));

/** Closes a socket the way that the other one was closed. */
function close(socket: WebSocket, code: number, reason: Buffer | string): void {
  if (socket.readyState !== socket.OPEN) return;
  // A paused socket would never read the answer to its close frame.
  socket.resume();
  if (code === NO_STATUS) socket.close();
  else if (code !== ABNORMAL) socket.close(code, reason);
  // What was sent before must still get out, and a ping's callback tells when it has.
  else socket.ping(undefined, undefined, () => socket.terminate());
}
