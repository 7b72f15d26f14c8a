import { patch } from "../../json/lossless.js";
import {
  asList,
  asObject,
  asText,
  editObjects,
  isObject,
  type JsonObject,
} from "../../json/values.js";
import { isClientCall, itemIdPrefix } from "../../protocol/calls.js";
import { identityOfCall, labelOf } from "../../protocol/identity.js";
import { isReference } from "../../protocol/item-types.js";
import { outputTypeFor, textOutput } from "../../protocol/outputs.js";
import { editingInput, type RequestRule } from "../request-rule.js";

const UNKNOWN = "No output was recorded for this call. It may or may not have run.";

const NOT_OUTPUTS = ["message", "reasoning"].map((type) => `${itemIdPrefix(type)}_`);

const mayReferToOutput = (item: unknown): boolean =>
  isObject(item) &&
  isReference(item) &&
  !NOT_OUTPUTS.some((prefix) => asText(item.id)?.startsWith(prefix));

/** Whether a call with no output may be sound, so that only a refusal that names it shows otherwise. */
export const mayBeAnswered = (call: JsonObject, request: JsonObject): boolean =>
  call.async === true || asList(request.input).some(mayReferToOutput);

export const missingOutput: RequestRule = {
  id: "missing-output",
  summary: "Answer a call in the history that has no output, saying that its result is unknown.",
  rewrite: editingInput((input, { pairingOf, report, wasRefused }) => {
    const { unanswered } = pairingOf(input);
    if (unanswered.size === 0) return input;
    const lastReference = input.findLastIndex(mayReferToOutput);
    const owed: JsonObject[] = [];
    return editObjects(input, (item, at) => {
      // An `async` call may be answered in a later turn, and a reference may stand for an output.
      const mayBeSound = item.async === true || at < lastReference;
      const isMissing = unanswered.has(at) && (!mayBeSound || wasRefused(item.call_id));
      const output = isMissing && textOutput(outputTypeFor(item.type), item.call_id, UNKNOWN);
      if (output) {
        const problem = "A call in the history has no output";
        report({ problem, remedy: "one that says so was added" }, labelOf(identityOfCall(item)));
        owed.push(patch(output, { caller: item.caller }));
      }
      // Outputs go after the whole batch of calls, which keeps the prefix that a fork shares.
      const isLastOfBatch = !isClientCall(asObject(input[at + 1]) ?? {});
      return isLastOfBatch ? [item, ...owed.splice(0)] : item;
    });
  }),
};
