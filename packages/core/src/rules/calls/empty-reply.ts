import { asList, asObject, isObject } from "../../json/values.js";
import { isAnswer, isUserMessage } from "../../protocol/outputs.js";
import type { ItemRule } from "../reply-rule.js";

const ONLY_REASONING = {
  problem: "The reply to the user's message holds only reasoning",
  remedy: "the response was failed, so that the client asks again",
  failure: {
    code: "server_error",
    message:
      "The model reasoned, and then gave no answer. callward failed the response so that it is tried again.",
  },
};

/** Ollama drops a call that names no offered tool. A small model only writes that call again, so this is not failed. */
const DROPPED = {
  problem:
    "The model wrote a reply, but the server sent none of it, as Ollama does with a call that it cannot read",
};

export const emptyReply: ItemRule<boolean> = {
  id: "empty-reply",
  summary:
    "Report a reply that the server dropped. Fail one with only reasoning, so that the client retries.",
  reportsByDefault: true,
  // After a tool's output the model may rightly have nothing to add, and a prewarm asks for nothing.
  readRequest({ request: { input, generate } }) {
    const last = asList(input).at(-1);
    return (
      generate !== false && (typeof input === "string" || (isObject(last) && isUserMessage(last)))
    );
  },
  start: (_, awaitsAnswer) => ({
    conclude(output, { usage }, hasHidden) {
      if (!awaitsAnswer || output.some(isAnswer)) return undefined;
      if (output.some(({ type }) => type === "reasoning")) return ONLY_REASONING;
      // The token that ends a reply is counted too.
      return !hasHidden && Number(asObject(usage)?.output_tokens) > 1 ? DROPPED : undefined;
    },
  }),
};
