import { parseJson, patch } from "../../json/lossless.js";
import { asObject, type JsonObject } from "../../json/values.js";
import {
  isClientCall,
  isFinished,
  isNamedCall,
  payloadEvents,
  payloadField,
  payloadText,
} from "../../protocol/calls.js";
import { envelopeOf, ITEM_ADDED, ITEM_DONE } from "../../protocol/events.js";
import { asAdded } from "../../protocol/item-events.js";
import { itemTypeOfEvent } from "../../protocol/parts.js";
import type { ItemView, StreamRule } from "../reply-rule.js";
import { builtParts, eventsBeforeDone, eventsBeforePart, partAsStreamed } from "./missing-parts.js";

export const missingEvents: StreamRule = {
  id: "missing-events",
  summary: "Add the events that an item or one of its parts lacks, and drop a second `added`.",
  isRoutine: true,
  problem: "An item's events are incomplete",
  remedy: "the missing ones were added",
  finishesTextFirst: true,

  before(event, view) {
    if (view.done) return [];
    const item = event.type === ITEM_DONE ? asObject(event.item) : undefined;
    const at = { ...envelopeOf(event), output_index: event.output_index ?? view.position };
    // Text cannot wait for its item, as a call's payload does.
    const added = !view.added && (item ? emptied(item) : blankItem(itemTypeOfEvent(event), view));
    const inner = item ? eventsBeforeDone(item, view) : eventsBeforePart(event, view);
    const item_id = item?.id ?? event.item_id ?? view.stableId;
    return [
      ...(added ? [{ type: ITEM_ADDED, ...at, item: added }] : []),
      ...inner.map((each) => ({ ...each, ...at, item_id })),
    ];
  },

  event: (event, view) => patch(event, { part: partAsStreamed(event, view) }),

  drops: (event, { added }) => event.type === ITEM_ADDED && added !== undefined,

  closing(view, isCompleted) {
    const item = !view.done && finishedItem(view, isCompleted);
    return item ? [{ type: ITEM_DONE, output_index: view.position, item }] : [];
  },
};

function blankItem(type: string | undefined, { stableId: id }: ItemView): JsonObject | undefined {
  if (type === "reasoning") return { type, summary: [], id };
  return type ? { type, role: "assistant", status: "in_progress", content: [], id } : undefined;
}

const emptied = (item: JsonObject): JsonObject =>
  item.type === "message" || item.type === "reasoning"
    ? patch(asAdded(item), { content: item.content && [], summary: item.summary && [] })
    : asAdded(item);

/** The whole item, if it is known to be whole: a `done` event makes a client run a call. */
function finishedItem(view: ItemView, isCompleted: boolean): JsonObject | undefined {
  const { listed, added, deltas } = view;
  if (listed) {
    const isWhole = isFinished(listed) && (isCompleted || listed.status === "completed");
    return isWhole || !isClientCall(listed)
      ? patch(listed, { call_id: added?.call_id ?? listed.call_id })
      : undefined;
  }
  if (!added || !isCompleted || deltas === undefined) return undefined;
  const status = added.status && "completed";
  if (added.type === "message" || added.type === "reasoning") {
    return patch(added, { status, ...builtParts(view) });
  }
  if (!isNamedCall(added)) return undefined;
  const payload = deltas || payloadText(added);
  // An `added` event alone shows no more than that a call was begun.
  const isWhole = payload
    ? added.type !== "function_call" || parseJson(payload) !== undefined
    : view.eventTypes.has(`${payloadEvents(added)}.done`);
  return isWhole ? patch(added, { status, [payloadField(added)]: payload }) : undefined;
}
