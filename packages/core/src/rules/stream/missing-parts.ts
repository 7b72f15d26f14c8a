// The events that a part or a call's payload lacks, for `missing-events`.
import { asList, asObject, type JsonObject, objectsIn } from "../../json/values.js";
import { callEvents, partEvents } from "../../protocol/item-events.js";
import { PART_TYPES, partEventOf, type PartList, type PartView } from "../../protocol/parts.js";
import type { ItemView } from "../reply-rule.js";

const LISTS = ["summary", "content"] as const;

/** A part as its events have built it. */
function builtPart({ type, text }: Pick<PartView, "type" | "text">): JsonObject {
  const annotations = type === "output_text" && { annotations: [] };
  return { type, [PART_TYPES.get(type)?.field ?? "text"]: text, ...annotations };
}

/** The item's lists of parts as its events have built them. A list with no events is left out. */
export const builtParts = ({ parts }: ItemView): JsonObject =>
  Object.fromEntries(
    LISTS.flatMap((list) =>
      parts[list].size > 0 ? [[list, [...parts[list].values()].map(builtPart)]] : [],
    ),
  );

/** The event's `part`, or the one that was streamed if that is of another type. */
export function partAsStreamed(event: JsonObject, { parts }: ItemView): unknown {
  const about = event.part ? partEventOf(event, parts) : undefined;
  const seen = about && parts[about.list].get(about.index);
  return seen?.type && seen.type !== asObject(event.part)?.type ? builtPart(seen) : event.part;
}

/** The events of its part that must come before this one. */
export function eventsBeforePart(event: JsonObject, view: ItemView): JsonObject[] {
  const about = partEventOf(event, view.parts);
  if (!about || !PART_TYPES.has(about.type)) return [];
  const { list, index, type } = about;
  const seen = view.parts[list].get(index);
  if (seen?.eventTypes.has(event.type)) return [];
  const text = event[PART_TYPES.get(type)?.field ?? ""];
  const part =
    asObject(partAsStreamed(event, view)) ??
    builtPart({ type, text: typeof text === "string" ? text : "" });
  const all = partEvents(part, list, index);
  const earlier = all.slice(
    0,
    Math.max(
      all.findIndex((each) => each.type === event.type),
      0,
    ),
  );
  return lacking(earlier, view, list, index);
}

/** The events that must come before an item's `done` event. */
export function eventsBeforeDone(item: JsonObject, view: ItemView): JsonObject[] {
  const ofParts = LISTS.flatMap((list) => {
    const listed = objectsIn(item[list]);
    const indexes = new Set([...view.parts[list].keys(), ...listed.keys()]);
    // Some backends stream text in one list and finish it in the other, and it must show once.
    const isStreamed = view.parts.summary.size + view.parts.content.size > 0;
    return [...indexes].flatMap((index) => {
      const seen = view.parts[list].get(index);
      if (!seen && (isStreamed || asList(view.added?.[list]).length > index)) return [];
      const own = listed[index];
      const part = seen && own?.type !== seen.type ? builtPart(seen) : own;
      return part ? lacking(partEvents(part, list, index), view, list, index) : [];
    });
  });
  // A payload that the `added` event holds must not come again as a delta.
  const hasPayload = view.deltas !== "" || Boolean(view.added?.arguments ?? view.added?.input);
  const ofCall = callEvents(item).filter(({ type, delta }) =>
    delta === undefined
      ? !view.eventTypes.has(type)
      : delta && !hasPayload && !view.eventTypes.has(String(type).replace(/delta$/, "done")),
  );
  return [...ofParts, ...ofCall];
}

/** Those of a part's events that come after the last one that the client has had. */
function lacking(
  events: JsonObject[],
  view: ItemView,
  list: PartList,
  index: number,
): JsonObject[] {
  const seen = view.parts[list].get(index)?.eventTypes;
  const last = events.findLastIndex(({ type }) => seen?.has(type));
  // A client adds a part once, from the `added` event of the part or of its item.
  const isAdded = seen !== undefined || asList(view.added?.[list]).length > index;
  return events.slice(Math.max(last + 1, isAdded ? 1 : 0)).filter(({ delta }) => delta !== "");
}
