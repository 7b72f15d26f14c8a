import { patch } from "../../json/lossless.js";
import type { RequestRule } from "../request-rule.js";

export const maxCompletionTokens: RequestRule = {
  id: "max-completion-tokens",
  summary: "Send the output limit of a chat request as `max_completion_tokens`.",
  isRoutine: true,
  dialects: ["chat"],
  rewrite(request, { report }) {
    if (request.max_tokens === undefined) return request;
    report({
      problem: "The backend does not take `max_tokens`",
      remedy: "the limit was sent under its newer name",
    });
    return patch(request, { max_tokens: undefined, max_completion_tokens: request.max_tokens });
  },
};
