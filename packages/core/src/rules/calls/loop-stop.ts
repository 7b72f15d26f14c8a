import { identityOfCall, labelOf } from "../../tools/identity.js";
import { operationOf } from "../../tools/operation.js";
import type { BuiltInCallRule, CallContext } from "../rule.js";

const MAX_REJECTIONS = 5;

export const isLooping = ({ rejections }: CallContext): boolean =>
  [...rejections.values()].some((count) => count >= MAX_REJECTIONS);

export const loopStop: BuiltInCallRule = {
  id: "loop-stop",
  summary: "End the turn when the model repeats a call that the client has rejected five times.",
  start(context) {
    const isArmed = isLooping(context);
    return {
      mayChange: () => isArmed,

      inspect(call, { document }) {
        if (!isArmed) return undefined;
        const count = context.rejections.get(operationOf(call, context, document).key) ?? 0;
        if (count < MAX_REJECTIONS) return undefined;
        const tool = labelOf(identityOfCall(call));
        return {
          problem: `The client rejected this call ${count} times running`,
          remedy: "the turn was ended",
          calls: [],
          failure: `callward ended the turn: the model keeps making the same call to "${tool}", which the client has rejected ${count} times as unsupported or unparsable.`,
        };
      },
    };
  },
};
