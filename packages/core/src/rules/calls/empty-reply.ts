import { asList, isObject } from "../../json/values.js";
import { isAnswer, isUserMessage } from "../../protocol/outputs.js";
import type { ItemRule } from "../reply-rule.js";

export const emptyReply: ItemRule<boolean> = {
  id: "empty-reply",
  summary:
    "Fail a reply to a user's message that holds only reasoning, so that the client retries.",
  reportsByDefault: true,
  // After a tool's output the model may rightly have nothing to add, and a prewarm asks for nothing.
  readRequest({ request: { input, generate } }) {
    const last = asList(input).at(-1);
    return (
      generate !== false && (typeof input === "string" || (isObject(last) && isUserMessage(last)))
    );
  },
  start: (_, awaitsAnswer) => ({
    conclude: (output) =>
      awaitsAnswer && output.some(({ type }) => type === "reasoning") && !output.some(isAnswer)
        ? {
            problem: "The reply to the user's message holds only reasoning",
            remedy: "the response was failed, so that the client asks again",
            failure: {
              code: "server_error",
              message:
                "The model reasoned, and then gave no answer. callward failed the response so that it is tried again.",
            },
          }
        : undefined,
  }),
};
