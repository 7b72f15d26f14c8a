import { digest } from "../../json/digest.js";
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
import { CREATED, envelopeOf, ITEM_ADDED, ITEM_DONE } from "../../protocol/events.js";
import { asAdded, isItemEvent } from "../../protocol/item-events.js";
import { itemTypeOfEvent } from "../../protocol/parts.js";
import type { ItemView, StreamRule } from "../reply-rule.js";
import { builtParts, eventsBeforeDone, eventsBeforePart, partAsStreamed } from "./missing-parts.js";

/** Clients do without the other events that `before` adds. The AI SDK reads text only from deltas. */
const NEEDED = /\.added$|output_text\.delta$/;

export const missingEvents: StreamRule = {
  id: "missing-events",
  summary: "Add the events that a response, an item or a part lacks, and drop a second `added`.",
  isRoutine: true,
  problem: "The stream lacks events",
  remedy: "the missing ones were added",
  finishesTextFirst: true,
  waitsForFault: true,

  breaks(event, view) {
    if (!view || !isItemEvent(event)) return false;
    if (event.type === ITEM_ADDED) return view.added !== undefined;
    if (!view.added) return true;
    if (isClientCall(view.added)) return false;
    return (
      partAsStreamed(event, view) !== event.part ||
      eventsBefore(event, view).some(({ type }) => NEEDED.test(String(type)))
    );
  },

  // Codex and the AI SDK take items only from `done` events. OpenAI itself leaves hosted ones open.
  breaksAtEnd: ({ status = "completed" }, items, { isStream }) =>
    isStream &&
    status === "completed" &&
    items.some((view) => {
      const item = !view.done && finishedItem(view, true);
      return (
        item &&
        (item.type === "message" || isClientCall(item) || (item.type === "reasoning" && view.added))
      );
    }),

  opening(event, { startedAt }) {
    const sent = asObject(event.response);
    if (event.type === CREATED || !(sent || isItemEvent(event))) return undefined;
    const response = patch(sent ?? { object: "response" }, {
      id: sent?.id ?? `resp_${digest([startedAt, asObject(event.item)?.id ?? event.item_id])}`,
      status: sent?.status === "queued" ? sent.status : "in_progress",
      output: [],
      error: null,
      incomplete_details: null,
      usage: null,
    });
    return { type: CREATED, ...envelopeOf(event), response };
  },

  before: eventsBefore,

  event: (event, view) => patch(event, { part: partAsStreamed(event, view) }),

  drops: (event, { added }) => event.type === ITEM_ADDED && added !== undefined,

  closing(view, isCompleted) {
    const item = !view.done && finishedItem(view, isCompleted);
    return item ? [{ type: ITEM_DONE, output_index: view.position, item }] : [];
  },
};

function eventsBefore(event: JsonObject, view: ItemView): JsonObject[] {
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
}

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
