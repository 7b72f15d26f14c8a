import { isCutOff } from "../../protocol/calls.js";
import type { ItemRule } from "../reply-rule.js";

export const cutCall: ItemRule = {
  id: "cut-call",
  summary: "Hide a last call that the output limit cut, and mark the response as incomplete.",
  start: () => ({
    // A backend that needs this rule may cut any function call, a strict one too.
    mayChange: ({ type }) => type === "function_call",
    // A call with another behind it was not cut: the model wrote it so, and should hear of it.
    waits: (calls, { isLastCall }) => isLastCall && calls.some(isCutOff),
    inspect: (call, { isLastCall }) =>
      isLastCall && isCutOff(call)
        ? {
            problem: "The last call's arguments stop in the middle, as at the output limit",
            remedy: "it was hidden, and the response is incomplete",
            items: [],
            incomplete: "max_output_tokens",
          }
        : undefined,
  }),
};
