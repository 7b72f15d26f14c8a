import { editObjects } from "../../json/values.js";
import { isNamedCall } from "../../protocol/calls.js";
import { identityOfCall, labelOf } from "../../protocol/identity.js";
import { outputTypeFor, retypeOutput } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const outputKind: RequestRule = {
  id: "output-kind",
  summary: "Give an output the kind of the call that it answers.",
  rewrite: editingInput((input, { pairingOf, report, document }) => {
    const { callOf } = pairingOf(input);
    return editObjects(input, (output, at) => {
      const call = callOf.get(at);
      if (!call || !isNamedCall(call) || output.type === outputTypeFor(call.type)) return output;
      const problem = "An output in the history is of another kind than its call";
      report({ problem, remedy: "it was given the call's kind" }, labelOf(identityOfCall(call)));
      return retypeOutput(output, outputTypeFor(call.type), document);
    });
  }),
};
