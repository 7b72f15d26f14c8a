// A rollout is the file in which Codex keeps a thread: one record a line, and no requests.
import type { Guard } from "@callward/core";
import { asObject, isWrapper, type JsonObject } from "@callward/core/internal";
import type { Document } from "../input/documents.js";
import { InputError } from "../input/error.js";
import type { Report } from "./report.js";
import { isCall } from "./tally.js";

/** Codex saves items in a form of its own, so no other rule would be judging the backend. */
const RULES = new Set(["dedupe", "repeated-call"]);

/** Records that Codex writes only between two responses. */
const BETWEEN: ReadonlySet<unknown> = new Set([
  "session_meta",
  "turn_context",
  "token_usage_record",
  "compacted",
]);

interface Response {
  readonly line: number;
  readonly model: unknown;
  /** How much of the history the model had seen. Only newer versions of Codex save it. */
  readonly seen: unknown;
  readonly calls: JsonObject[];
}

export const isRollout = ({ value }: Document): boolean =>
  typeof value.type === "string" && "timestamp" in value && "payload" in value;

/** Takes a rollout's records in order, and looks for a call that is repeated within one response. */
export class Rollout {
  readonly #name: string;
  readonly #guard: Guard;
  readonly #report: Report;
  #model: unknown;
  #current: Response | undefined;
  #hasResponse = false;

  constructor(name: string, guard: Guard, report: Report) {
    this.#name = name;
    this.#guard = guard;
    this.#report = report;
  }

  add(record: Document): void {
    const { type, payload, metadata } = record.value;
    if (!isRollout(record)) {
      throw record.refuse('expected a record of a rollout, with "timestamp", "type" and "payload"');
    }
    const item = asObject(payload);
    if (type === "turn_context") this.#model = item?.model;
    if (BETWEEN.has(type)) this.end();
    if (type !== "response_item") return;
    if (typeof item?.type !== "string") {
      throw record.refuse('expected an item with a "type" in "payload"');
    }
    if (!isCall(item) && item.type !== "reasoning" && item.role !== "assistant") return this.skip();

    const seen = asObject(metadata)?.sampled_through_sequence;
    if (this.#current?.seen !== seen) this.end();
    this.#current ??= { line: record.line, model: this.#model, seen, calls: [] };
    if (isCall(item)) this.#current.calls.push(item);
  }

  /** Passes an item that is not the model's, or a line that may have been one. */
  skip(): void {
    // Codex saves the outputs of a response's calls once that response is over.
    if (this.#current?.seen === undefined) this.end();
  }

  /** Ends the current response, and examines it. */
  end(): void {
    if (!this.#current) return;
    const { line, model, calls } = this.#current;
    this.#current = undefined;
    if (!this.#hasResponse) this.#report.addFile();
    this.#hasResponse = true;
    this.#report.tally.addResponse(calls.length);
    // Most responses have one call, which repeats nothing, and the guard costs more than reading.
    if (calls.length < 2 && !calls.some(isWrapper)) return;

    const tell = this.#report.listenerFor(this.#name, { line });
    const { reply } = this.#guard.open(
      { model },
      { onFinding: (finding) => RULES.has(finding.rule) && tell(finding) },
    );
    reply.respond({ object: "response", status: "completed", output: calls });
  }

  requireResponse(): void {
    if (!this.#hasResponse) {
      throw new InputError(this.#name, "the rollout has no response to examine");
    }
  }
}
