import { withoutFields } from "../request/drop-fields.js";
import type { RequestRule } from "../request-rule.js";

export const dropChatFields: RequestRule = {
  id: "drop-chat-fields",
  summary: "Remove the fields of a Chat Completions or Messages request that the profile lists.",
  isRoutine: true,
  dialects: ["chat", "messages"],
  rewrite: (request, { plan, report }) => withoutFields(request, plan.dropChatFields, report),
};
