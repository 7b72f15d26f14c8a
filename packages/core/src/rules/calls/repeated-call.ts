import { MAX_TOOL_LENGTH } from "../../findings.js";
import { digest } from "../../json/digest.js";
import { asObject } from "../../json/values.js";
import { isNamedAsRead, isNamedAsWait } from "../../operations/harmless-names.js";
import { comparisonFor, isByProgram, operationOf, toolOf } from "../../operations/operation.js";
import { repeatDetector } from "../../operations/repeats.js";
import { isNamedCall } from "../../protocol/calls.js";
import { labelOf } from "../../protocol/identity.js";
import { isWrapper } from "../../tools/parallel.js";
import type { ItemRule } from "../reply-rule.js";

export const repeatedCall: ItemRule = {
  id: "repeated-call",
  summary: "Report a repeated call of a tool that `dedupe` does not guard.",
  onlyReports: true,
  start(context) {
    // Keys of its own, since those of the context are stored with the response.
    const isRepeat = repeatDetector({ seen: new Map(), seenBefore: new Map() });
    const reported = new Set<string>();
    return {
      mayChange: () => false,

      inspect(call, { position, document }) {
        if (!isNamedCall(call) || isWrapper(call) || isByProgram(call)) return undefined;
        const tool = toolOf(call, context.catalog);
        const label = labelOf(tool);
        if (reported.has(label) || isNamedAsRead(tool) || isNamedAsWait(tool)) return undefined;
        if (context.sideEffects.isRepeatable(tool) || comparisonFor(call, context)) {
          return undefined;
        }
        const { key } = operationOf(call, context, document);
        if (!isRepeat(digest([asObject(call.agent)?.agent_name, key]), position)) return undefined;
        reported.add(label);
        const glob = label.slice(0, MAX_TOOL_LENGTH).replace(/[^\w.-]/g, "?");
        return {
          problem: `The tool was called twice with the same arguments, and side_effects = ["${glob}"] would run it once`,
          isRoutine: true,
        };
      },
    };
  },
};
