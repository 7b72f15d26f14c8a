import { appendFileSync, mkdirSync, readdirSync, statSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { SESSION_HEADERS, type TurnStart, type TurnTap } from "@callward/exchange";
import { ConfigError } from "./config/errors.js";
import { codeOf } from "./errors.js";
import type { Log } from "./monitor/log.js";
import { withoutQuery } from "./target.js";

/** The headers that the guard reads. A list of what to keep cannot let a credential through. */
const KEPT_HEADERS = [
  "thread-id",
  "session-id",
  "x-openai-subagent",
  "x-codex-parent-thread-id",
  "x-codex-turn-metadata",
  ...SESSION_HEADERS,
];

type Transport = "http" | "websocket";

/** Writes the files of one request. */
export interface Saver extends Required<TurnTap> {
  readonly response: (bytes: Uint8Array) => void;
  readonly refusal: (status: number, body: string) => void;
}

/** Gives the savers for one HTTP request, or for the requests on one WebSocket. */
export interface Tap {
  /** The saver of an HTTP request, or of an upgrade that failed. */
  exchange(body?: Uint8Array): Saver;
  readonly onStart: (start: TurnStart, body: Uint8Array | undefined) => Saver | undefined;
}

const lineOf = (value: object): Buffer => Buffer.from(`${JSON.stringify(value)}\n`);

/**
 * Saves each exchange as it arrived, in the files that docs/cli.md describes. Writes are
 * synchronous, so a file is whole by the time its client has its answer.
 */
export class Capture {
  readonly #folder: string;
  readonly #log: Log;
  #room: number;
  #count = 0;

  constructor(folder: string, maxBytes: number, log: Log) {
    this.#folder = folder;
    this.#log = log;
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      this.#room = readdirSync(folder).reduce(
        (room, name) => room - statSync(join(folder, name)).size,
        maxBytes,
      );
    } catch (error) {
      throw new ConfigError(`capture: cannot use the folder ${folder} (${codeOf(error)})`);
    }
    log.warn(
      { folder },
      "Capture is on: prompts, tool arguments and tool output are being written to disk.",
    );
  }

  /** Gives the way to save what passes in one HTTP request, or on one WebSocket. */
  tap(transport: Transport, request: IncomingMessage, target: string): Tap {
    let only: Saver | undefined;
    const exchange = (body?: Uint8Array): Saver =>
      (only ??= this.#open(transport, request, target, body));
    return {
      exchange,
      onStart: (_, body) =>
        transport === "http" ? exchange() : body && this.#open(transport, request, target, body),
    };
  }

  #open(transport: Transport, request: IncomingMessage, target: string, body?: Uint8Array): Saver {
    const time = new Date().toISOString().replace(/[-:.]/g, "");
    const name = `${time}-${process.pid}-${String(++this.#count).padStart(6, "0")}`;
    const headers = Object.fromEntries(
      KEPT_HEADERS.map((header) => [header, request.headers[header]]),
    );
    const meta = {
      version: 2,
      transport,
      method: request.method,
      path: withoutQuery(target),
      headers,
    };
    if (body?.length) this.#append(`${name}.request.json`, body);
    this.#append(`${name}.meta.json`, lineOf(meta));
    const extension = transport === "http" ? "txt" : "jsonl";
    const response = (bytes: Uint8Array): void =>
      this.#append(`${name}.response.${extension}`, bytes);
    return {
      response,
      refusal: (status, text) =>
        this.#append(`${name}.refusals.jsonl`, lineOf({ status, body: text })),
      // In JSON a line break can only be white space.
      onMessage: (message) =>
        response(
          Buffer.from(
            `${Buffer.from(message)
              .toString()
              .replace(/[\r\n]/g, " ")}\n`,
          ),
        ),
      onTurn: (record) => this.#append(`${name}.turn.jsonl`, lineOf(record)),
    };
  }

  #append(name: string, bytes: Uint8Array): void {
    if (this.#room === Number.NEGATIVE_INFINITY) return;
    this.#room -= bytes.length;
    if (this.#room < 0) return this.#stop("the folder has reached limits.capture");
    try {
      appendFileSync(join(this.#folder, name), bytes, { mode: 0o600 });
    } catch (error) {
      this.#stop(`a write failed with ${codeOf(error)}`);
    }
  }

  #stop(reason: string): void {
    this.#room = Number.NEGATIVE_INFINITY;
    this.#log.warn({}, `Capture has stopped: ${reason}. Traffic flows on.`);
  }
}
