import { appendFileSync, mkdirSync, readdirSync, statSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { parseJson } from "@callward/core";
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
];

interface Origin {
  readonly request: IncomingMessage;
  readonly target: string;
}

type Append = (bytes: Uint8Array) => void;

/** Saves what the upstream answers to one request. */
export interface Saver {
  readonly response: Append;
  /** An HTTP refusal, which the guard may answer with a resend. */
  readonly refusal: Append;
}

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

  /** Saves a request, and gives the way to save its answer. */
  open(transport: "http" | "websocket", { request, target }: Origin, body: Uint8Array): Saver {
    const time = new Date().toISOString().replace(/[-:.]/g, "");
    const name = `${time}-${process.pid}-${String(++this.#count).padStart(6, "0")}`;
    const headers = Object.fromEntries(
      KEPT_HEADERS.map((header) => [header, request.headers[header]]),
    );
    const meta = {
      version: 1,
      transport,
      method: request.method,
      path: withoutQuery(target),
      headers,
    };
    if (body.length > 0) this.#append(`${name}.request.json`, body);
    this.#append(`${name}.meta.json`, Buffer.from(`${JSON.stringify(meta)}\n`));
    const extension = transport === "http" ? "txt" : "jsonl";
    return {
      response: (bytes) => this.#append(`${name}.response.${extension}`, bytes),
      refusal: (bytes) => this.#append(`${name}.refusal.txt`, bytes),
    };
  }

  /** Each `response.create` starts an exchange, which gets the events of its lane. */
  openSocket(origin: Origin): { fromClient: Append; fromUpstream: Append } {
    const lanes = new Map<unknown, Append>();
    const read = (text: string): { type?: unknown; stream_id?: unknown } => parseJson(text) ?? {};
    return {
      fromClient: (message) => {
        const { type, stream_id } = read(Buffer.from(message).toString());
        if (type === "response.create") {
          lanes.set(stream_id, this.open("websocket", origin, message).response);
        }
      },
      fromUpstream(message) {
        const text = Buffer.from(message).toString();
        // In JSON a line break can only be white space.
        lanes.get(read(text).stream_id)?.(Buffer.from(`${text.replace(/[\r\n]/g, " ")}\n`));
      },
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
