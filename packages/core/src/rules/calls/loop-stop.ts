import type { CarryState } from "../../carry.js";
import { asList, asText } from "../../json/values.js";
import { identityOfCall, labelOf } from "../../protocol/identity.js";
import { anyCallTo, countRejections, rejectionKeysOf } from "../../operations/rejections.js";
import type { ItemRule } from "../reply-rule.js";

const MAX_REJECTIONS = 5;

export const loopStop: ItemRule<ReadonlyMap<string, number>> = {
  id: "loop-stop",
  summary: "End the turn when the model repeats a call that the client has rejected five times.",
  // A string `input` is a user's message, which resets the counts.
  readRequest: ({ request: { input }, carry, ...tools }) =>
    countRejections(asList(input), typeof input === "string" ? undefined : carry, tools),

  start(context, rejections = new Map<string, number>()) {
    const isAtLimit = [...rejections.values()].some((count) => count >= MAX_REJECTIONS);
    return {
      mayChange: () => isAtLimit,
      mayHideFirstCall: isAtLimit,

      inspect(call) {
        if (!isAtLimit) return undefined;
        const { unsupported, unparsable } = rejectionKeysOf(call, context);
        const isDeclared = context.catalog.find(identityOfCall(call)) !== undefined;
        const keys = [unsupported, unparsable, ...(isDeclared ? [] : [anyCallTo(call.name)])];
        const count = keys.reduce((sum, key) => sum + (rejections.get(key) ?? 0), 0);
        if (count < MAX_REJECTIONS) return undefined;
        const tool = labelOf(identityOfCall(call));
        return {
          problem: `The client rejected this call ${count} times running`,
          remedy: "the turn was ended",
          items: [],
          failure: {
            code: "invalid_prompt",
            message: `callward ended the turn: the model keeps making the same call to "${tool}", which the client has rejected ${count} times as unsupported or invalid.`,
          },
        };
      },

      // A chained request holds the outputs but not the calls, so the carry keeps their keys.
      carry: (delivered) => ({
        rejections: [...rejections],
        delivered: delivered.flatMap((call): CarryState["delivered"] => {
          const callId = asText(call.call_id);
          return callId ? [[callId, rejectionKeysOf(call, context)]] : [];
        }),
      }),
    };
  },
};
