import { withoutFields } from "../request/drop-fields.js";
import type { RequestRule } from "../request-rule.js";

export const dropChatFields: RequestRule = {
  id: "drop-chat-fields",
  summary: "Remove the fields of a chat request that the profile lists.",
  isRoutine: true,
  dialect: "chat",
  rewrite: (request, { plan, report }) => withoutFields(request, plan.dropChatFields, report),
};
