import { digest } from "../../json/digest.js";
import { patch } from "../../json/lossless.js";
import { asText } from "../../json/values.js";
import { isNamedCall, itemIdPrefix } from "../../protocol/calls.js";
import { repeatDetector } from "../../operations/repeats.js";
import type { ItemRule } from "../reply-rule.js";

export const callId: ItemRule = {
  id: "call-id",
  summary: "Give an id to a call that has none, or that shares one with a different call.",
  start(context) {
    const isTaken = repeatDetector(context);
    const keyOf = (id: string): string => digest({ callId: id });
    const itemIds = new Set<unknown>();
    /** How many ids were made at each position: an opened wrapper puts several calls in one. */
    const minted = new Map<number, number>();
    return {
      mayChange({ call_id }) {
        const sent = asText(call_id);
        return !sent || context.seen.has(keyOf(sent)) || context.seenBefore.has(keyOf(sent));
      },

      inspect(call, { responseId, position }) {
        if (!isNamedCall(call)) return undefined;
        const sent = asText(call.call_id);
        const sharesItemId = asText(call.id) && itemIds.has(call.id);
        itemIds.add(call.id);
        if (sent && !isTaken(keyOf(sent), position)) return undefined;

        // Derived from the backend's ids, so that every read of the response gives the same one.
        const ordinal = minted.get(position) ?? 0;
        minted.set(position, ordinal + 1);
        const hash = digest([responseId, sent ?? asText(call.id), position, ordinal]);
        const id = sharesItemId ? `${itemIdPrefix(call.type)}_${hash}` : call.id;
        return {
          problem: sent ? "The call shares its id with a different call" : "The call has no id",
          remedy: "it was given one of its own",
          items: [patch(call, { id, call_id: `call_${hash}` })],
        };
      },
    };
  },
};
