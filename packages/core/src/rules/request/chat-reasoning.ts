import { withoutEnvelope } from "@callward/chat";
import { asObject, editObjects } from "../../json/values.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const chatReasoning: RequestRule = {
  id: "chat-reasoning",
  summary: "Keep the reasoning that callward packed for a chat backend from any other backend.",
  isRoutine: true,
  rewrite: editingInput((input, { report }) =>
    editObjects(input, (item) => {
      const plain = item.encrypted_content ? asObject(withoutEnvelope(item)) : item;
      if (plain === item) return item;
      const remedy = plain ? "its summary was sent as a message" : "it was left out";
      report({ problem: "An earlier item was packed for a Chat Completions backend", remedy });
      return plain ?? [];
    }),
  ),
};
