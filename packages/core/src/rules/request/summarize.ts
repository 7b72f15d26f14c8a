import { summaryRequest } from "@callward/chat";
import { patch } from "../../json/lossless.js";
import { asksForCompaction, COMPACTION_TRIGGER } from "../../protocol/item-types.js";
import type { RequestRule } from "../request-rule.js";
import { plainItems } from "./plain-items.js";

/** The turn's decoder makes the answer into the `compaction` item that the client awaits. */
export const summarize: RequestRule = {
  id: "summarize",
  summary:
    "Have the model write a summary, where the client asks for a compaction that the backend cannot make.",
  isRoutine: true,
  rewrite(request, { plan, report }) {
    const cannotCompact =
      plan.dropItems.includes(COMPACTION_TRIGGER) ||
      (plan.fixes(plainItems) && !plan.keepItems.includes(COMPACTION_TRIGGER));
    // Nothing decodes the answer on a WebSocket.
    if (!cannotCompact || !asksForCompaction(request) || request.type === "response.create") {
      return request;
    }
    report({
      problem: "The backend cannot compact a thread",
      remedy: "the model was asked for a summary",
    });
    return patch(request, summaryRequest(request));
  },
};
