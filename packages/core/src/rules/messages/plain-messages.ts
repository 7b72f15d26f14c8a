import { patch } from "../../json/lossless.js";
import { editObjects } from "../../json/values.js";
import { isPlainText, partsOf, roleOf } from "../../protocol/messages.js";
import { textIn } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const plainMessages: RequestRule = {
  id: "plain-messages",
  summary: "Write a message that is a list of texts as one string, and leave out an empty answer.",
  isRoutine: true,
  rewrite: editingInput((input, { report }) =>
    editObjects(input, (item) => {
      const role = roleOf(item);
      if (!role || !partsOf(item).every(isPlainText)) return item;
      const content = textIn(item.content);
      if (content === "" && role === "assistant") {
        report({ problem: "An earlier answer is empty", remedy: "it was left out" });
        return [];
      }
      if (!Array.isArray(item.content)) return item;
      report({ problem: "A message is a list of texts", remedy: "they were joined" });
      return patch(item, { content });
    }),
  ),
};
