import { patch } from "../../json/lossless.js";
import { editObjects } from "../../json/values.js";
import { isNamedCall } from "../../protocol/calls.js";
import { authorOf, isReference } from "../../protocol/item-types.js";
import { answersHostedCall } from "../../protocol/pairing.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const lostReasoning: RequestRule = {
  id: "lost-reasoning",
  summary: "Remove the id that ties a message or call to a reasoning item which is gone.",
  rewrite: editingInput((input, { pairingOf, report, wasRefused }) => {
    const pairing = pairingOf(input);
    let followsReasoning = false;
    return editObjects(input, (item, at) => {
      const endsResponse = authorOf(item) === "client" && !answersHostedCall(pairing, at);
      const mayBeReasoning = item.type === "reasoning" || isReference(item);
      followsReasoning = mayBeReasoning || (followsReasoning && !endsResponse);
      const canBeTied = item.id !== undefined && (item.role === "assistant" || isNamedCall(item));
      // The items of hosted agents interleave, so their order does not show a loss.
      if (!canBeTied || ((followsReasoning || item.agent) && !wasRefused(item.id))) return item;
      report({
        problem: "An item lost the reasoning before it",
        remedy: "it was sent without its id",
      });
      return patch(item, { id: undefined });
    });
  }),
};
