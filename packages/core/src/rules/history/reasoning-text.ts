import { patch } from "../../json/lossless.js";
import { editObjects } from "../../json/values.js";
import { textIn } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

const problem = "The backend takes only reasoning that has text content";

export const reasoningText: RequestRule = {
  id: "reasoning-text",
  summary: "Give a reasoning item its summary as text content, or remove it if it has neither.",
  isRoutine: true,
  rewrite: editingInput((input, { report }) =>
    editObjects(input, (item) => {
      if (item.type !== "reasoning" || textIn(item.content)) return item;
      const text = textIn(item.summary);
      report({ problem, remedy: text ? "its summary was used" : "an item with none was removed" });
      return text ? patch(item, { content: [{ type: "reasoning_text", text }] }) : [];
    }),
  ),
};
