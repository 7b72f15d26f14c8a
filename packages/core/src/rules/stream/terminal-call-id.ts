import { patch } from "../../json/lossless.js";
import { asText, type JsonObject } from "../../json/values.js";
import type { ItemView, StreamRule } from "../reply-rule.js";

export const terminalCallId: StreamRule = {
  id: "terminal-call-id",
  summary: "List a call in the terminal event under the `call_id` that it was streamed with.",
  isRoutine: true,
  problem: "A call has another id in the terminal event than in the stream",
  remedy: "the streamed id was used",
  waitsForFault: true,
  breaksAtEnd: (_, items) =>
    items.some((item) => item.listed && asStreamed(item.listed, item) !== item.listed),
  listed: asStreamed,
};

function asStreamed(listed: JsonObject, { done }: ItemView): JsonObject {
  return patch(listed, { call_id: asText(done?.call_id) ?? listed.call_id });
}
