import { chainOf } from "../../carry.js";
import { digest } from "../../json/digest.js";
import { patch } from "../../json/lossless.js";
import { asText, editObjects, type JsonObject } from "../../json/values.js";
import { isCall } from "../../protocol/calls.js";
import { isReference, itemType } from "../../protocol/item-types.js";
import { callIdField, isUserMessage } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

const REMOVED = { problem: "The history holds an item twice", remedy: "the copy was removed" };
const UNLABELLED = {
  problem: "Two different items in the history share an id",
  remedy: "both were kept, the later one without its id",
};

export const duplicateItems: RequestRule = {
  id: "duplicate-items",
  summary: "Remove the second copy of an item. Different items that share an id are both kept.",
  rewrite: editingInput((input, { report, wasRefused, document }) => {
    const isChained = chainOf(document) !== undefined;
    const ids = new ItemIds();
    const calls = new CallIds();

    return editObjects(input, (item) => {
      const isStored = isChained && wasRefused(item.id);
      const isCopy = ids.holdsCopyOf(item) || calls.repeatsLast(item);
      if (isCopy || (isStored && !isUserMessage(item))) {
        report(REMOVED);
        return [];
      }
      calls.add(item);
      if (ids.claim(item) && !isStored) return item;
      report(UNLABELLED);
      return patch(item, { id: undefined });
    });
  }),
};

const ownIdOf = (item: JsonObject): string | undefined =>
  callIdField(item) === "id" ? undefined : asText(item.id);

const contentHash = (item: JsonObject): string =>
  digest({ ...item, id: undefined, status: undefined });

/** The items kept so far, by `id`. An item is hashed only once another has its id, which is rare. */
class ItemIds {
  readonly #holders = new Map<unknown, { first: JsonObject; hashes?: Set<string> }>();

  holdsCopyOf(item: JsonObject): boolean {
    const hashes = this.#hashesAt(ownIdOf(item));
    if (!hashes) return false;
    return isReference(item) || hashes.has(contentHash(item));
  }

  /** Keeps the item, and tells whether it may keep its id. */
  claim(item: JsonObject): boolean {
    const id = ownIdOf(item);
    const hashes = this.#hashesAt(id);
    if (hashes) hashes.add(contentHash(item));
    else if (id) this.#holders.set(id, { first: item });
    return !hashes;
  }

  #hashesAt(id: unknown): Set<string> | undefined {
    const holder = this.#holders.get(id);
    return holder && (holder.hashes ??= new Set([contentHash(holder.first)]));
  }
}

/** The calls and outputs kept so far, by `call_id`. Some backends reuse one in every turn. */
class CallIds {
  readonly #uses = new Map<unknown, { last: JsonObject; unanswered: number }>();

  repeatsLast(item: JsonObject): boolean {
    const use = this.#uses.get(item[callIdField(item)]);
    if (!use || use.last.type !== item.type) return false;
    // Two calls that share an id may well get the same answer.
    if (!isCall(item) && use.unanswered > 0) return false;
    return contentHash(item) === contentHash(use.last);
  }

  add(item: JsonObject): void {
    const callId = asText(item[callIdField(item)]);
    if (!callId || !itemType(item.type).runner) return;
    const unanswered = (this.#uses.get(callId)?.unanswered ?? 0) + (isCall(item) ? 1 : -1);
    this.#uses.set(callId, { last: item, unanswered: Math.max(unanswered, 0) });
  }
}
