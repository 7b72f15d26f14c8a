import { summaryRequest } from "@callward/chat";
import { patch } from "../../json/lossless.js";
import { measure } from "../../json/digest.js";
import { type JsonObject, objectsIn } from "../../json/values.js";
import { isOutput } from "../../protocol/outputs.js";
import { isModelOutput } from "../../protocol/pairing.js";
import { listDeclaredBy } from "../../tools/declarations.js";
import { asksForCompaction, COMPACTION_TRIGGER } from "../../protocol/item-types.js";
import type { RequestRule } from "../request-rule.js";
import { plainItems } from "./plain-items.js";

/** Of the model's steps, after each refusal for a full context. */
const KEPT_SHARE = 0.7;

/** The turn's decoder makes the answer into the `compaction` item that the client awaits. */
export const summarize: RequestRule = {
  id: "summarize",
  summary:
    "Have the model write a summary, where the client asks for a compaction that the backend cannot make.",
  isRoutine: true,
  rewrite(request, { plan, report, overflows = 0 }) {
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
    if (overflows === 0) return patch(request, summaryRequest(request));
    report({
      problem: "The thread is too long to be summarized whole",
      remedy: "the model's oldest steps were left out",
      isRoutine: false,
    });
    const input = withoutOldSteps(objectsIn(request.input), KEPT_SHARE ** overflows);
    return patch(request, summaryRequest({ ...request, input }));
  },
};

const isStep = (item: JsonObject): boolean =>
  (isModelOutput(item) || isOutput(item)) && item.type !== "compaction" && !listDeclaredBy(item);

/** The user's messages all stay, since they hold the goal. */
function withoutOldSteps(input: readonly JsonObject[], share: number): JsonObject[] {
  let excess =
    (1 - share) * input.filter(isStep).reduce((sum, item) => sum + measure(item).size, 0);
  const dropped = new Set<unknown>();
  return input.filter((item) => {
    const hasLostCall = item.call_id !== undefined && dropped.has(item.call_id);
    if (!isStep(item) || (excess <= 0 && !hasLostCall)) return true;
    excess -= measure(item).size;
    dropped.add(item.call_id);
    return false;
  });
}
