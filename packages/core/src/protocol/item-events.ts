// The events by which the API streams one output item.
import { patch } from "../json/lossless.js";
import { type JsonObject, objectsIn } from "../json/values.js";
import { isPayloadEvent, payloadEvents, payloadField } from "./calls.js";
import { ITEM_ADDED, ITEM_DONE } from "./events.js";
import { itemTypeOfEvent, PART_EVENTS, PART_TYPES, type PartList } from "./parts.js";

/** Whether an event adds or finishes an item, or streams its text or payload. */
export const isItemEvent = (event: JsonObject): boolean =>
  event.type === ITEM_ADDED ||
  event.type === ITEM_DONE ||
  isPayloadEvent(event) ||
  itemTypeOfEvent(event) !== undefined;

/** The item as its `added` event shows it, before any of its text or payload has been streamed. */
export function asAdded(item: JsonObject): JsonObject {
  const status = item.status && "in_progress";
  return patch(item, payloadEvents(item) ? { status, [payloadField(item)]: "" } : { status });
}

/** Every event of a whole item, less `output_index` and `sequence_number`. */
export function eventsOf(item: JsonObject): JsonObject[] {
  const lists = (["summary", "content"] as const).filter((list) => Array.isArray(item[list]));
  const inner = lists.flatMap((list) =>
    objectsIn(item[list]).flatMap((part, at) => partEvents(part, list, at)),
  );
  const emptied = Object.fromEntries(lists.map((list) => [list, []]));
  return [
    { type: ITEM_ADDED, item: patch(asAdded(item), emptied) },
    ...[...inner, ...callEvents(item)].map((event) => ({ ...event, item_id: item.id })),
    { type: ITEM_DONE, item },
  ];
}

export function callEvents(call: JsonObject): JsonObject[] {
  const stem = payloadEvents(call);
  if (!stem) return [];
  const field = payloadField(call);
  return [
    { type: `${stem}.delta`, delta: call[field] },
    { type: `${stem}.done`, name: call.name, [field]: call[field] },
  ];
}

/** Every event of a whole part, less the members that say which item it is in. */
export function partEvents(part: JsonObject, list: PartList, index: number): JsonObject[] {
  const { events, field } = PART_TYPES.get(part.type) ?? {};
  const at = { [`${list}_index`]: index };
  const added = { type: `${PART_EVENTS[list]}.added`, ...at, part };
  const done = { type: `${PART_EVENTS[list]}.done`, ...at, part };
  if (!field) return [added, done];
  const logprobs = part.type === "output_text" && { logprobs: [] };
  return [
    { ...added, part: { ...part, [field]: "" } },
    { type: `${events}.delta`, ...at, delta: part[field], ...logprobs },
    { type: `${events}.done`, ...at, [field]: part[field], ...logprobs },
    done,
  ];
}
