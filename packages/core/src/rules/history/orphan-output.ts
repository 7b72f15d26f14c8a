import { asText, editObjects } from "../../json/values.js";
import { callIdField, contentOf, isOutput, textPart, userMessage } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

const HEADING = textPart("Output of an earlier tool call that is no longer in this history:");

/** Set once the backend has refused an output that has a `name` and no `call_id`. */
export const NAMED_OUTPUTS = "named outputs";

export const orphanOutput: RequestRule = {
  id: "orphan-output",
  summary: "Turn an output whose call is gone into a message.",
  rewrite: editingInput((input, { pairingOf, report, isPartial, wasRefused, plan, document }) => {
    // OpenAI takes an output that names its tool and no call. Other backends may not.
    const takesNamed = !plan.needs(orphanOutput) && !wasRefused(NAMED_OUTPUTS);
    const { callOf } = pairingOf(input);
    return editObjects(input, (item, at) => {
      if (!isOutput(item) || callOf.has(at)) return item;
      const hasCallId = asText(item[callIdField(item)]) !== undefined;
      if (hasCallId ? isPartial : takesNamed && item.call_id == null && item.name) return item;
      report({ problem: "An output in the history has no call", remedy: "it became a message" });
      return userMessage([HEADING, ...contentOf(item, document)]);
    });
  }),
};
