import { editObjects } from "../../json/values.js";
import { identityOfCall, labelOf } from "../../tools/identity.js";
import { outputTypeFor, textOutput } from "../../tools/outputs.js";
import { pairCalls } from "../../tools/pairing.js";
import type { HistoryRule } from "../rule.js";

const UNKNOWN = "No output was recorded for this call. It may or may not have run.";

export const missingOutput: HistoryRule = {
  id: "missing-output",
  summary: "Answer a call in the history that has no output, saying that its result is unknown.",
  refusal: /No tool output found for/,
  repair(input, { note }) {
    const { unanswered } = pairCalls(input);
    return editObjects(input, (call, at) => {
      const output =
        unanswered.has(at) && textOutput(outputTypeFor(call.type), call.call_id, UNKNOWN);
      if (!output) return call;
      const problem = "A call in the history has no output";
      note({ problem, remedy: "one that says so was added" }, labelOf(identityOfCall(call)));
      return [call, output];
    });
  },
};
