// Writes what the rules decided back into the events of a Messages stream.
import { patch } from "../../json/lossless.js";
import { asObject, type JsonObject } from "../../json/values.js";
import type { Reading } from "../api.js";
import { type FedCall, type FedText, type Feed, isCut, isUnchanged } from "../feed.js";
import { errorBody, reasonAfter, writeCall } from "./blocks.js";

export interface Block {
  /** As its start had it. */
  readonly body: JsonObject;
  readonly sentIndex: unknown;
  /** Of a call's arguments. */
  readonly pieces: string[];
  /** Set if its index is wrong, and is to stay so. */
  keepsIndex?: boolean;
  /** Set once no more of it will come. */
  isOver?: boolean;
  /** Set if it never stopped, and is to be given a stop. */
  needsStop?: boolean;
  /** The block that started after its last event, if a stop can still go before that. */
  follower?: Block | undefined;
  isWithdrawn?: boolean;
  hasStopped?: boolean;
  fed?: FedCall;
  /** For the client, once it has begun there. */
  index?: unknown;
}

const isDecided = ({ body, isWithdrawn, fed }: Block): boolean =>
  body.type !== "tool_use" || isWithdrawn === true || fed?.delivered !== undefined;

const isReplaced = ({ fed, needsStop }: Block): boolean =>
  fed !== undefined && (needsStop === true || !isUnchanged(fed));

const stopOf = ({ index }: Pick<Block, "index">): JsonObject => ({
  type: "content_block_stop",
  index,
});

/** A call that needs a stop is written anew, and so has one. */
const stopsOf = (blocks: readonly Block[], follower: Block | undefined): JsonObject[] =>
  blocks
    .filter((block) => block.needsStop && !block.fed && block.follower === follower)
    .map(stopOf);

export class BlockWriter {
  readonly #feed: Feed;
  #count = 0;

  constructor(feed: Feed) {
    this.#feed = feed;
  }

  /** For a message that starts with blocks in it. */
  startAt(count: number): void {
    this.#count = count;
  }

  /** @param earlier The blocks that were open when it started. @param isMade True if the backend sent no start. */
  start(block: Block, earlier: readonly Block[], isMade: boolean, text?: FedText): Reading {
    return {
      isDue: () =>
        isDecided(block) &&
        earlier.every((each) => each.isOver ?? each.follower !== block) &&
        (!text || text.kept !== undefined),
      write: (read) => {
        const stops = stopsOf(earlier, block);
        const { fed, body, hasStopped = false } = block;
        if (isReplaced(block)) {
          return [...stops, ...this.#calls(fed?.delivered ?? [], hasStopped, body)];
        }
        const next = this.#count++;
        const index = (block.index = block.keepsIndex ? block.sentIndex : next);
        if (index === block.sentIndex && stops.length === 0 && !isMade && !isCut(text)) {
          return undefined;
        }
        const event = isMade ? { type: "content_block_start", content_block: body } : read();
        const cut = isCut(text) && { content_block: patch(body, { text: text.kept }) };
        return [...stops, patch(event, { index, ...cut })];
      },
    };
  }

  /** For a delta, or any other event within the block. */
  event(block: Block, sentIndex: unknown, text?: FedText): Reading {
    return {
      isDue: () => !text || text.kept !== undefined,
      write(read) {
        if (isReplaced(block) || (isCut(text) && !text.kept)) return [];
        if (block.index === sentIndex && !isCut(text)) return undefined;
        const event = read();
        const cut = isCut(text) && {
          delta: patch(asObject(event.delta) ?? {}, { text: text.kept }),
        };
        return [patch(event, { index: block.index, ...cut })];
      },
    };
  }

  stop(block: Block, sentIndex: unknown): Reading {
    const { isDue, write } = this.event(block, sentIndex);
    return {
      isDue,
      write: (read) => {
        if (block.isWithdrawn) this.#count--;
        return write(read);
      },
    };
  }

  /** @param lacking The reason to stop, if the backend sent no event with one. */
  finish(open: readonly Block[], lacking: string | undefined): Reading {
    return {
      isDue: () => true,
      write: (read) => {
        const { verdict = { made: [] } } = this.#feed;
        const before = [...stopsOf(open, undefined), ...this.#calls(verdict.made, true)];
        if (verdict.failure) return [...before, errorBody(verdict.failure)];
        if (before.length === 0 && !verdict.stop && !lacking) return undefined;
        const event = lacking ? { type: "message_delta", usage: { output_tokens: 0 } } : read();
        const delta = asObject(event.delta) ?? { stop_reason: lacking, stop_sequence: null };
        const stop_reason = reasonAfter(verdict, delta.stop_reason);
        return [...before, patch(event, { delta: patch(delta, { stop_reason }) })];
      },
    };
  }

  /** Puts events that the backend left out before those of a frame. */
  after(made: Reading, own: Reading | undefined): Reading {
    return {
      isDue: () => made.isDue() && (own?.isDue() ?? true),
      write(read) {
        const before = made.write(read) ?? [];
        return before.at(-1)?.error ? before : [...before, ...(own?.write(read) ?? [read()])];
      },
    };
  }

  #calls(calls: readonly JsonObject[], hasStopped: boolean, body: JsonObject = {}): JsonObject[] {
    return calls.flatMap((call, at) => {
      const index = this.#count++;
      const content_block = writeCall(call, {}, at === 0 ? body : {});
      const delta = { type: "input_json_delta", partial_json: call.arguments };
      return [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        ...(hasStopped ? [stopOf({ index })] : []),
      ];
    });
  }
}
