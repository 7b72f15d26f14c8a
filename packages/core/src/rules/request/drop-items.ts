import { editObjects } from "../../json/values.js";
import { editingInput, type RequestRule } from "../request-rule.js";
import { quoted } from "./plain-items.js";

export const dropItems: RequestRule = {
  id: "drop-items",
  summary:
    "Send the item types that the profile lists as plain messages, and reasoning not at all.",
  isRoutine: true,
  rewrite: editingInput((input, context) =>
    editObjects(input, (item) => {
      if (!context.plan.dropItems.some((type) => type === item.type)) return item;
      if (item.type !== "reasoning") return quoted(item, context.document, context);
      // Anthropic requires the signed thinking of a turn that is still running.
      if (item.isSigned) return item;
      context.report({
        problem: "The backend does not take reasoning items",
        remedy: "they were left out",
      });
      return [];
    }),
  ),
};
