// Guards a Messages stream. A call waits for the end of its block, and any other block streams live.
// Blocks may overlap: llama-server stops them all at the end, and clients read that well.
import { parseJson, patch, printJson } from "../../json/lossless.js";
import { asList, asObject, asText, isObject, type JsonObject } from "../../json/values.js";
import type { Reading, StreamReader } from "../api.js";
import type { Feed } from "../feed.js";
import { type Block, BlockWriter } from "./block-writer.js";
import { endingOf, failureOf, ranToEnd, readCall } from "./blocks.js";

/** For each kind of delta: the member with its piece, and the block that it belongs in. */
const DELTAS = new Map<unknown, readonly [member: string, type: string]>([
  ["text_delta", ["text", "text"]],
  ["thinking_delta", ["thinking", "thinking"]],
  ["input_json_delta", ["partial_json", "tool_use"]],
]);

const WRONG_INDEX = ["A block has a wrong index", "the blocks were numbered anew"] as const;
const NO_STOP = ["A block never stops", "it was stopped"] as const;
const NO_START = ["A block has no start", "it was given one"] as const;
const STRAY_STOP = ["A block stops that is not open", "that was left out"] as const;
const NO_EVENT = [
  "The message lacks its first event, or one of its last",
  "that was added",
] as const;

const SECOND_START = ["The message starts twice", "the second start was left out"] as const;
const NO_MEMBER = [
  "An event lacks `content` or `usage`, on which SDKs throw",
  "that was added",
] as const;

const NOTHING: Reading = { isDue: () => true, write: () => [] };
const HEAD = {
  type: "message",
  role: "assistant",
  content: [],
  usage: { input_tokens: 0, output_tokens: 0 },
};

function withMembers(event: JsonObject): JsonObject {
  if (event.type === "message_delta") return patch(event, { usage: { output_tokens: 0 } });
  const head = asObject(event.message);
  if (!head) return event;
  return patch(event, {
    message: patch(head, { content: head.content ?? [], usage: head.usage ?? HEAD.usage }),
  });
}

export class MessagesStream implements StreamReader {
  run: StreamReader["run"];
  readonly #feed: Feed;
  readonly #writer: BlockWriter;
  /** The latest block under each of the backend's indexes. */
  readonly #blocks = new Map<unknown, Block>();
  /** Those that have neither stopped nor been closed. */
  readonly #open = new Set<Block>();
  #count = 0;
  #usage: JsonObject = {};
  #hasStarted = false;
  #hasCall = false;
  #state: "running" | "ended" | "over" = "running";

  constructor(feed: Feed) {
    this.#feed = feed;
    this.#writer = new BlockWriter(feed);
  }

  read(event: JsonObject): Reading | undefined {
    this.run = undefined;
    const { type, message, usage } = event;
    if (type === "message_start" && this.#hasStarted && this.#feed.mends(...SECOND_START)) {
      return NOTHING;
    }
    const isFirst = !this.#hasStarted && /^(message|content_block)_/.test(String(type));
    this.#hasStarted ||= isFirst;
    const reading = this.#readEvent(event);
    if (isFirst && type !== "message_start" && this.#feed.mends(...NO_EVENT)) {
      const start = {
        type: "message_start",
        message: { id: `msg_${crypto.randomUUID()}`, ...HEAD },
      };
      return this.#writer.after({ isDue: () => true, write: () => [start] }, reading);
    }
    const head = asObject(message);
    const isBare =
      type === "message_start"
        ? head && !(head.content && head.usage)
        : type === "message_delta" && !usage;
    if (!isBare || !this.#feed.mends(...NO_MEMBER)) return reading;
    return {
      isDue: () => true,
      write: (read) => (reading?.write(read) ?? [read()]).map(withMembers),
    };
  }

  #readEvent(event: JsonObject): Reading | undefined {
    const { type } = event;
    if (type === "message_stop") return this.#stop();
    if (this.#state !== "running") return undefined;
    if (type === "content_block_start") {
      return this.#start(asObject(event.content_block) ?? {}, event);
    }
    if (type === "content_block_delta") return this.#delta(event);
    if (type === "content_block_stop") return this.#stopBlock(event);
    const { usage = event.usage, content, id } = asObject(event.message) ?? {};
    for (const [name, value] of Object.entries(asObject(usage) ?? {})) {
      if (value != null) this.#usage = { ...this.#usage, [name]: value };
    }
    if (type === "message_start") {
      this.#feed.identify(id);
      this.#writer.startAt((this.#count = asList(content).length));
    }
    if (type === "error") this.#breakOff(failureOf(event.error));
    const reason = type === "message_delta" && asObject(event.delta)?.stop_reason;
    return reason ? this.#finish(reason, true) : undefined;
  }

  end({ isClean }: { isClean: boolean }): Reading | undefined {
    if (this.#state === "running") this.#breakOff(undefined);
    if (this.#state !== "ended" || !isClean || !this.#feed.mends(...NO_EVENT)) return undefined;
    return { isDue: () => true, write: () => [{ type: "message_stop" }] };
  }

  #start(body: JsonObject, event: JsonObject, isMade = false): Reading {
    const replaced = this.#blocks.get(event.index);
    const earlier = [...this.#open];
    if (replaced && this.#open.has(replaced)) this.#close(replaced, false);
    this.#feed.endText();
    const isInPlace = event.index === this.#count++;
    const block: Block = { body, sentIndex: event.index, pieces: [] };
    block.keepsIndex = !isInPlace && !this.#feed.mends(...WRONG_INDEX);
    this.#blocks.set(event.index, block);
    this.#open.add(block);
    for (const each of earlier) {
      if (body.type === "tool_use" || each.isOver) each.follower ??= block;
    }
    this.#hasCall ||= body.type === "tool_use";
    const text = body.type === "text" ? this.#feed.text(asText(body.text) ?? "") : undefined;
    return this.#writer.start(block, earlier, isMade, text);
  }

  #delta(event: JsonObject): Reading | undefined {
    const delta = asObject(event.delta) ?? {};
    const [member = "", type] = DELTAS.get(delta.type) ?? [];
    const known = this.#blockOf(event);
    const needsStart = !known && type && type !== "tool_use" && this.#feed.mends(...NO_START);
    const start = needsStart ? this.#start({ type, [member]: "" }, event, true) : undefined;
    const block = known ?? this.#blocks.get(event.index);
    if (!block) return undefined;

    const shared = this.#writer.event(block, event.index);
    const read = (piece: string): Reading | undefined => {
      block.follower = undefined;
      if (type !== block.body.type) return shared;
      if (type === "thinking") this.#feed.reasoning(piece);
      else if (type === "tool_use") block.pieces.push(piece);
      const text = type === "text" ? this.#feed.text(piece) : undefined;
      return text ? this.#writer.event(block, event.index, text) : shared;
    };
    if (typeof delta[member] === "string") this.run = { member, read };
    const reading = read(asText(delta[member]) ?? "");
    return start ? this.#writer.after(start, reading) : reading;
  }

  #stopBlock(event: JsonObject): Reading | undefined {
    const block = this.#blockOf(event);
    if (!block || !this.#open.delete(block)) {
      return this.#feed.mends(...STRAY_STOP) ? NOTHING : undefined;
    }
    block.isOver = true;
    // The client forgets a block that is withdrawn, so such a call never runs.
    block.isWithdrawn = event.incomplete === true;
    if (block.isWithdrawn) this.#count--;
    else this.#decide(block, true);
    return this.#writer.stop(block, event.index);
  }

  /** An event with an index that no block has belongs to the one that is open. */
  #blockOf({ index }: JsonObject): Block | undefined {
    const known = this.#blocks.get(index);
    const [only, other] = this.#open;
    return known ?? (only && !other && this.#feed.mends(...WRONG_INDEX) ? only : undefined);
  }

  /** Ends a block that never stopped. A client would make an object of cut JSON, so a cut call gets no stop. */
  #close(block: Block, hasRunToEnd: boolean): void {
    const text = block.pieces.join("");
    const isWhole = text === "" ? hasRunToEnd : isObject(parseJson(text));
    block.needsStop = (block.body.type !== "tool_use" || isWhole) && this.#feed.mends(...NO_STOP);
    this.#open.delete(block);
    this.#decide(block, block.needsStop);
  }

  #decide(block: Block, hasStopped: boolean): void {
    const { body, pieces } = block;
    block.isOver = true;
    if (body.type !== "tool_use") return this.#feed.endText();
    // With no pieces, the arguments are those of the start, which is healthy for a call that has none.
    const text = pieces.splice(0).join("") || (hasStopped ? printJson(body.input ?? {}) : "");
    block.hasStopped = hasStopped;
    block.fed = this.#feed.call(readCall(body, text), hasStopped);
  }

  #finish(reason: unknown, hasFrame: boolean): Reading {
    const open = [...this.#open];
    for (const block of open) this.#close(block, ranToEnd(reason));
    this.#state = "ended";
    this.#feed.finish(endingOf(reason, this.#usage), reason === "end_turn");
    return this.#writer.finish(open, hasFrame ? undefined : String(reason));
  }

  #stop(): Reading | undefined {
    const isWhole = [...this.#open].every(({ body }) => body.type !== "tool_use");
    const adds = this.#state === "running" && isWhole && this.#feed.mends(...NO_EVENT);
    const ending = adds ? this.#finish(this.#hasCall ? "tool_use" : "end_turn", false) : undefined;
    if (this.#state === "running") this.#breakOff(undefined);
    this.#state = "over";
    return ending && this.#writer.after(ending, undefined);
  }

  /** @param failure The backend's error, if it sent one. */
  #breakOff(failure: JsonObject | undefined): void {
    for (const block of this.#open) this.#decide(block, false);
    this.#open.clear();
    this.#state = "over";
    if (failure) this.#feed.finish(failure);
    else this.#feed.cut();
  }
}
