// Looks at the start of a response for a failure that comes before any output, which is a refusal too.
import {
  asObject,
  asText,
  isError,
  isTerminal,
  type JsonObject,
  objectsIn,
} from "@callward/core/internal";
import { createFrameSplitter, type Frame } from "@callward/sse";
import { decoder, parseObject } from "../json.js";
import type { Limits } from "../limits.js";

/** The first events repeat the request's tools and instructions, and an error is shorter than those. */
const MAX_BYTES = 1024 * 1024;

const BEFORE_OUTPUT =
  /^(response\.(created|queued|in_progress)|keepalive|ping|message_start|codex\..*)$/;
const FAILURES = new Set<unknown>(["error", "response.failed"]);

const SKIPPED_TRIGGER = {
  error: { message: "The item type `compaction_trigger` is not supported." },
};

const isCompaction = (item: JsonObject | undefined): boolean =>
  asText(item?.type)?.startsWith("compaction") === true;

export class Opening {
  /** The error, or the failed response. */
  failure: JsonObject | undefined;
  readonly #limits: Limits;
  readonly #splitter = createFrameSplitter({ maxFrameBytes: MAX_BYTES });
  /** Set if the body is one JSON document. */
  #document: Uint8Array[] | undefined;
  #size = 0;

  readonly #awaitsCompaction: boolean;

  /** @param awaitsCompaction A response with no `compaction` item then counts as a failure, and so is read whole. */
  constructor(limits: Limits, awaitsCompaction: boolean) {
    this.#limits = limits;
    this.#awaitsCompaction = awaitsCompaction;
  }

  /** Takes the next chunk, and tells whether it must see more. */
  readonly look = (chunk: Uint8Array): boolean => {
    if (this.#size === 0) {
      const start = decoder.decode(chunk.subarray(0, 64)).trim();
      if (start === "") return true;
      if (start.startsWith("{")) this.#document = [];
    }
    if ((this.#size += chunk.length) > MAX_BYTES) return false;
    try {
      if (this.#document) return this.#lookAtDocument(this.#document, chunk);
      return [...this.#splitter.push(chunk)].every((frame) => this.#lookAtFrame(frame));
    } catch {
      // Past a limit, the relay says so to the client.
      return false;
    }
  };

  #lookAtDocument(chunks: Uint8Array[], chunk: Uint8Array): boolean {
    chunks.push(chunk);
    if (!decoder.decode(chunk.subarray(-8)).trimEnd().endsWith("}")) return true;
    const text =
      chunks.map((each) => decoder.decode(each, { stream: true })).join("") + decoder.decode();
    if (!this.#awaitsCompaction && !/"error"\s*:\s*["{]/.test(text)) return false;
    const response = parseObject(text, this.#limits);
    if (response) this.#judge(response);
    return !response;
  }

  #lookAtFrame(frame: Frame): boolean {
    if (this.#awaitsCompaction) {
      return this.#lookForCompaction(parseObject(frame.data ?? "", this.#limits) ?? {});
    }
    // A name spares the parsing of a large event.
    if (frame.event && frame.event !== "message" && !FAILURES.has(frame.event)) {
      return BEFORE_OUTPUT.test(frame.event);
    }
    if (!frame.data) return true;
    const event = parseObject(frame.data, this.#limits) ?? {};
    if (isError(event) || frame.event === "error") this.failure = event;
    else this.#judge(event.type === "response.failed" ? (asObject(event.response) ?? {}) : event);
    return !this.failure && (BEFORE_OUTPUT.test(asText(event.type) ?? "") || isEmptyChunk(event));
  }

  #lookForCompaction(event: JsonObject): boolean {
    if (isError(event)) this.failure = event;
    else if (isTerminal(event)) this.#judge(asObject(event.response) ?? {});
    else return !isCompaction(asObject(event.item));
    return false;
  }

  #judge(response: JsonObject): void {
    const output = objectsIn(response.output);
    if (response.error && output.length === 0) this.failure = response;
    else if (this.#awaitsCompaction && !output.some(isCompaction)) this.failure = SKIPPED_TRIGGER;
  }
}

/** A chat stream begins with a chunk that has only a role, or no choice. */
const isEmptyChunk = ({ choices }: JsonObject): boolean =>
  Array.isArray(choices) &&
  objectsIn(choices).every(
    ({ delta, finish_reason }) =>
      !finish_reason &&
      Object.entries(asObject(delta) ?? {}).every(([key, value]) => key === "role" || !value),
  );
