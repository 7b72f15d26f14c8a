import type { Finding, Guard } from "@callward/core";
import { errorBodyFor } from "@callward/core/internal";
import {
  apiOf,
  createMemoryStore,
  type ExchangeContext,
  guardHttp,
  guardSocket,
  LimitError,
  RequestError,
  type Route,
  type SocketGuard,
} from "@callward/exchange";
import { decode } from "../lenient.js";
import type { Tally } from "./tally.js";

/** One side of an exchange, and where its findings go. With no listener, it is only context. */
export interface Recording {
  readonly bytes: Uint8Array;
  readonly onFinding?: ((finding: Finding) => void) | undefined;
}

/** One recorded message of a WebSocket. */
export interface Message extends Recording {
  readonly from: "client" | "upstream";
}

/** One recorded HTTP exchange. */
export interface HttpRecording {
  readonly route: Route;
  readonly headers?: RecordedHeaders;
  readonly request: Recording;
  /** The upstream's answers in order: after a refusal, the guard may send again. */
  readonly answers: readonly (Recording & { readonly status: number })[];
}

/** The request as the upstream would last get it, and the answer as the client would. */
export interface Repaired {
  readonly request: Uint8Array;
  readonly answer: Uint8Array;
}

/** By lower-case name. */
export type RecordedHeaders = Readonly<Record<string, string>>;

const NO_ANSWER: HttpRecording["answers"][number] = { status: 504, bytes: new Uint8Array() };

/** Nobody waits on a replay, and a slow machine must not change its findings. */
const STORE_TIMEOUT_MS = 60_000;

/** Plays recorded traffic through the code that the proxy runs, with one state for all of it. */
export class Replay {
  readonly #context: ExchangeContext;
  readonly #socket: SocketGuard;
  readonly #tally: Tally;
  #headers: RecordedHeaders = {};
  #current: Recording | undefined;
  #sent: Message[] = [];

  constructor(guard: Guard, tally: Tally) {
    this.#tally = tally;
    this.#context = {
      guard,
      store: createMemoryStore(),
      storeTimeoutMs: STORE_TIMEOUT_MS,
      scope: "replay",
      header: (name) => this.#headers[name],
      readStored: () => Promise.resolve(undefined),
      onFinding: (finding) => this.#current?.onFinding?.(finding),
    };
    // Recordings do not say which connection they were on, but a chain finds its links by id.
    this.#socket = guardSocket(
      {
        toUpstream: (bytes) => this.#sent.push({ from: "client", bytes }),
        toClient: (bytes) => this.#sent.push({ from: "upstream", bytes }),
      },
      this.#context,
    );
  }

  async http(recording: HttpRecording): Promise<Repaired & { sends: number }> {
    const { route, request, answers, headers = {} } = recording;
    let sends = 0;
    let sent = request.bytes;
    this.#headers = headers;
    this.#current = request;
    const { answer, filter, contentType } = await guardHttp(
      {
        route,
        body: request.bytes,
        send(edited) {
          if (edited !== undefined) sent = Buffer.from(edited);
          return Promise.resolve(answers[sends++] ?? answers.at(-1) ?? NO_ANSWER);
        },
        readRefusal: ({ bytes }) => Promise.resolve(decode(bytes)),
      },
      this.#context,
    );
    this.#current = answer;
    if (request.onFinding && request.bytes.length > 0) this.#tally.requests++;
    if (answer.onFinding && filter && answer.status < 300) {
      this.#tally.addBody(answer.bytes, contentType === undefined ? apiOf(route) : "chat");
    }
    if (!filter) return { request: sent, answer: answer.bytes, sends };
    const failure = (error: unknown): Uint8Array => {
      if (!(error instanceof RequestError) || error instanceof LimitError) throw error;
      // A rule has failed a body that has no place for an error, so the client gets one in its place.
      return Buffer.from(JSON.stringify(errorBodyFor(apiOf(route), error)));
    };
    const parts = [await filter.push(answer.bytes), await filter.end().catch(failure)];
    return { request: sent, answer: Buffer.concat(parts), sends };
  }

  /** Gives the messages that the guard would send on. An untouched one has the very same bytes. */
  async socket(messages: readonly Message[], headers: RecordedHeaders = {}): Promise<Message[]> {
    this.#headers = headers;
    this.#sent = [];
    for (const message of messages) {
      this.#current = message;
      if (message.onFinding) this.#tally.addSocketMessage(message.bytes);
      if (message.from === "client") await this.#socket.fromClient(message.bytes);
      else await this.#socket.fromUpstream(message.bytes);
    }
    await this.#socket.end();
    this.#tally.endStream();
    return this.#sent;
  }
}
