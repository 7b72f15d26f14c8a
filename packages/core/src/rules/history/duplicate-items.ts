import { digest } from "../../json/digest.js";
import { patch } from "../../json/lossless.js";
import { asObject, asText, editObjects, type JsonObject } from "../../json/values.js";
import { isClientCall } from "../../tools/calls.js";
import { isOutput, isUserMessage } from "../../tools/outputs.js";
import type { HistoryRule } from "../rule.js";

const REMOVED = { problem: "The history holds an item twice", remedy: "the copy was removed" };
const UNLABELLED = {
  problem: "Two different items in the history share an id",
  remedy: "both were kept, the later one without its id",
};

export const duplicateItems: HistoryRule = {
  id: "duplicate-items",
  summary: "Remove the second copy of an item. Different items that share an id are both kept.",
  refusal: /Duplicate (item found|\w+ for call_id)|More than one output for/,
  repair(input, { note, refusal, isPartial }) {
    const byId = new Map<string, JsonObject[]>();
    const lastByCallId = new Map<unknown, JsonObject>();
    const onServer = isPartial ? /with id (\S+?)\.(\s|$)/.exec(refusal ?? "")?.[1] : undefined;
    const isInInputTwice = input.filter((item) => asObject(item)?.id === onServer).length > 1;

    return editObjects(input, (item) => {
      const id = asText(item.id);
      const namesakes = (id && byId.get(id)) || [];
      const isPaired = asText(item.call_id) && (isClientCall(item) || isOutput(item));
      // Only next to itself: after its output, the same call again is a new turn's.
      const earlier = [...namesakes, ...((isPaired && [lastByCallId.get(item.call_id)]) || [])];
      const isStored = id !== undefined && id === onServer && !isInInputTwice;
      if (earlier.some((other) => isCopy(item, other)) || (isStored && !isUserMessage(item))) {
        note(REMOVED);
        return [];
      }
      if (isPaired) lastByCallId.set(item.call_id, item);
      if (id) byId.set(id, [...namesakes, item]);
      if (namesakes.length === 0 && !isStored) return item;
      note(UNLABELLED);
      return patch(item, { id: undefined });
    });
  },
};

const contentHash = (item: JsonObject): string =>
  digest({ ...item, id: undefined, status: undefined });

const isCopy = (item: JsonObject, other: JsonObject | undefined): boolean =>
  item.type === "item_reference"
    ? other !== undefined
    : item.type === other?.type && other !== undefined && contentHash(item) === contentHash(other);
