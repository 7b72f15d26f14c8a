import { digest } from "../../json/digest.js";
import { patch } from "../../json/lossless.js";
import { asText } from "../../json/values.js";
import { isNamedCall } from "../../tools/calls.js";
import type { BuiltInCallRule } from "../rule.js";

export const callId: BuiltInCallRule = {
  id: "call-id",
  summary: "Give an id to a call that has none, or that shares one with a different call.",
  start() {
    const callIds = new Set<unknown>();
    const itemIds = new Set<unknown>();
    return {
      mayChange: ({ call_id }) => !asText(call_id) || callIds.has(call_id),

      inspect(call, { responseId, position }) {
        if (!isNamedCall(call)) return undefined;
        const sent = asText(call.call_id);
        const sharesItemId = asText(call.id) && itemIds.has(call.id);
        itemIds.add(call.id);
        if (sent && !callIds.has(sent)) {
          callIds.add(sent);
          return undefined;
        }
        // Derived from the backend's ids, so that every read of the response gives the same one.
        let hash = digest([sent ?? [responseId, call.id], position]);
        while (callIds.has(`call_${hash}`)) hash = digest(hash);
        callIds.add(`call_${hash}`);
        const id = sharesItemId
          ? `${call.type === "function_call" ? "fc" : "ctc"}_${hash}`
          : call.id;
        return {
          problem: sent ? "The call shares its id with a different call" : "The call has no id",
          remedy: "it was given one of its own",
          calls: [patch(call, { id, call_id: `call_${hash}` })],
        };
      },
    };
  },
};
