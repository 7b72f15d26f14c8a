import { patch } from "../../json/lossless.js";
import { asObject, asText, isObject, type JsonObject } from "../../json/values.js";
import { isItemEvent } from "../../protocol/item-events.js";
import type { ResponseView, StreamRule } from "../reply-rule.js";

export const itemIds: StreamRule = {
  id: "item-ids",
  summary: "Give the response and each item one id of its own, the same in every event.",
  isRoutine: true,
  problem: "An id is missing, shared, or changes between events",
  remedy: "one id was used throughout",
  waitsForFault: true,
  breaks(event, item, view) {
    // Copilot encrypts every id anew in each event, and the agents that are made for it expect that.
    if (view.rotatesIds && !view.client?.isStrict) return false;
    if (isObject(event.response)) return withFirstId(event.response, view) !== event.response;
    const id = asObject(event.item)?.id ?? event.item_id;
    return item !== undefined && id !== item.stableId && isItemEvent(event);
  },
  breaksAtEnd: (_, items) => items.some(({ listed }) => listed && !asText(listed.id)),
  event: (event, { stableId: id }) =>
    isObject(event.item)
      ? patch(event, { item: patch(event.item, { id }) })
      : patch(event, { item_id: id }),
  listed: (item, { stableId: id }) => patch(item, { id }),
  response: (response, _, view) => withFirstId(response, view),
  outgoing: (event, view) =>
    isObject(event.response)
      ? patch(event, { response: withFirstId(event.response, view) })
      : event,
};

const withFirstId = (response: JsonObject, { first }: ResponseView): JsonObject =>
  patch(response, { id: asText(first?.id) ?? response.id });
