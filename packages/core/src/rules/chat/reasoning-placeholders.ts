import { patch } from "../../json/lossless.js";
import { asList, editObjects } from "../../json/values.js";
import type { RequestRule } from "../request-rule.js";

export const reasoningPlaceholders: RequestRule = {
  id: "reasoning-placeholders",
  summary: "Give each assistant message that has no `reasoning_content` a short one.",
  isRoutine: true,
  dialects: ["chat"],
  rewrite: (request, { report }) =>
    patch(request, {
      messages: editObjects(asList(request.messages), (message) => {
        if (message.role !== "assistant" || message.reasoning_content) return message;
        report({
          problem: "The backend needs reasoning that an earlier message lacks",
          remedy: "a placeholder was sent",
        });
        return patch(message, { reasoning_content: "(not recorded)" });
      }),
    }),
};
