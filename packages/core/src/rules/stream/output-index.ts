import { patch } from "../../json/lossless.js";
import { isItemEvent } from "../../protocol/item-events.js";
import type { StreamRule } from "../reply-rule.js";

export const outputIndex: StreamRule = {
  id: "output-index",
  summary:
    "Give each item an `output_index` of its own, counted from 0 in the order of the stream.",
  isRoutine: true,
  problem: "An item's `output_index` is missing, shared or out of order",
  remedy: "the items were numbered as they came",
  numbersItems: true,
  waitsForFault: true,
  // An event of an unknown type may name an item, and have no need of its index.
  breaks: (event, item) =>
    item !== undefined && event.output_index !== item.position && isItemEvent(event),
  event: (event, { position }) => patch(event, { output_index: position }),
};
