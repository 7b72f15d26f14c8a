import { patch } from "../../json/lossless.js";
import { editObjects, type JsonObject } from "../../json/values.js";
import { roleOf } from "../../protocol/messages.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const completeItems: RequestRule = {
  id: "complete-items",
  summary: "Add the members that clients leave out of earlier items, such as `id` and `status`.",
  isRoutine: true,
  rewrite: editingInput((input, { report }) =>
    editObjects(input, (item, at) => {
      const complete = filled(withCompleteParts(item), defaultsOf(item, at));
      if (complete !== item) {
        report({ problem: "An item lacks a member that is required", remedy: "it was added" });
      }
      return complete;
    }),
  ),
};

/** An id comes from the item's place, so that it is the same in the thread's next request. */
function defaultsOf(item: JsonObject, at: number): JsonObject {
  const status = "completed";
  if (roleOf(item) === "assistant") return { type: "message", id: `msg_callward${at}`, status };
  if (roleOf(item)) return { type: "message" };
  if (item.type === "reasoning") return { id: `rs_callward${at}`, summary: [], status };
  if (item.type === "function_call") return { id: `fc_callward${at}`, status };
  return item.type === "function_call_output" ? { status } : {};
}

const PART_DEFAULTS = new Map<unknown, JsonObject>([
  ["output_text", { annotations: [] }],
  ["input_image", { detail: "auto" }],
]);

const withCompleteParts = (item: JsonObject): JsonObject =>
  Array.isArray(item.content)
    ? patch(item, {
        content: editObjects(item.content, (part) => filled(part, PART_DEFAULTS.get(part.type))),
      })
    : item;

const filled = (object: JsonObject, defaults: JsonObject = {}): JsonObject =>
  patch(
    object,
    Object.fromEntries(Object.entries(defaults).filter(([key]) => object[key] == null)),
  );
