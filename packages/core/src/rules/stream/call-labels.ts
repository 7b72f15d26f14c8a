import { patch } from "../../json/lossless.js";
import { asText, isObject, type JsonObject } from "../../json/values.js";
import { isNamedCall } from "../../protocol/calls.js";
import type { ItemView, StreamRule } from "../reply-rule.js";

export const callLabels: StreamRule = {
  id: "call-labels",
  summary: "Fill a call's name or `call_id` that is blank in one event from its other events.",
  isRoutine: true,
  problem: "A call's name or id is blank in one of its events",
  remedy: "it was filled from the others",
  waitsForFault: true,
  breaks: ({ item }) =>
    isObject(item) && isNamedCall(item) && !(asText(item.name) && asText(item.call_id)),
  event(event, view) {
    if (isObject(event.item)) return patch(event, { item: filled(event.item, view) });
    return event.name === "" ? patch(event, { name: view.callLabels.name ?? "" }) : event;
  },
  listed: filled,
};

function filled(item: JsonObject, { callLabels: known }: ItemView): JsonObject {
  if (!isNamedCall(item)) return item;
  const call_id = asText(item.call_id) ?? known.call_id ?? item.call_id;
  return asText(item.name) || !known.name
    ? patch(item, { call_id })
    : patch(item, { call_id, name: known.name, namespace: item.namespace ?? known.namespace });
}
