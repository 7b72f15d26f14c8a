import { patch } from "../../json/lossless.js";
import { editObjects } from "../../json/values.js";
import { isPlainText, partsOf, roleOf } from "../../protocol/messages.js";
import { textIn } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const plainMessages: RequestRule = {
  id: "plain-messages",
  summary:
    "Write a list of texts as one string, give an answer its `type`, and leave out an empty one.",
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
      // llama-server cannot tell what an answer with no `type` is.
      const type = role === "assistant" ? "message" : item.type;
      if (item.type !== type) {
        report({ problem: "An earlier answer has no type", remedy: "it was added" });
      }
      if (!Array.isArray(item.content)) return patch(item, { type });
      report({ problem: "A message is a list of texts", remedy: "they were joined" });
      return patch(item, { type, content });
    }),
  ),
};
