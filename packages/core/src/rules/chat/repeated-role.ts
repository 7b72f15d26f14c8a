import { patch } from "../../json/lossless.js";
import { editObjects } from "../../json/values.js";
import { isRepeatedRole } from "../../protocol/messages.js";
import type { RequestRule } from "../request-rule.js";

/** Most clients read such a stream well, so it keeps its bytes, and only a spoilt history is mended. */
export const repeatedRole: RequestRule = {
  id: "repeated-role",
  summary: "Mend the role `assistantassistant`, which an SDK joined from the chunks of a stream.",
  isRoutine: true,
  dialects: ["chat"],
  rewrite(request, { report }) {
    if (!Array.isArray(request.messages)) return request;
    const messages = editObjects(request.messages, (message) => {
      if (!isRepeatedRole(message.role)) return message;
      report({
        problem: "An earlier answer has its role once for each chunk that named it",
        remedy: "the role was sent once",
      });
      return patch(message, { role: "assistant" });
    });
    return patch(request, { messages });
  },
};
