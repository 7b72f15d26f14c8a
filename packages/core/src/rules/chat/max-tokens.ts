import { patch } from "../../json/lossless.js";
import type { RequestRule } from "../request-rule.js";

export const maxTokens: RequestRule = {
  id: "max-tokens",
  summary: "Send the output limit of a chat request as `max_tokens`.",
  isRoutine: true,
  dialects: ["chat"],
  rewrite(request, { report }) {
    const limit = request.max_completion_tokens;
    if (limit === undefined) return request;
    report({
      problem: "The backend does not take `max_completion_tokens`",
      remedy: "the limit was sent under its older name",
    });
    return patch(request, { max_completion_tokens: undefined, max_tokens: limit });
  },
};
