import { isObject, keepIfSame } from "../../json/values.js";
import { isClientCall } from "../../protocol/calls.js";
import { isOutput } from "../../protocol/outputs.js";
import { isModelOutput } from "../../protocol/pairing.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const adjacentOutputs: RequestRule = {
  id: "adjacent-outputs",
  summary: "Move whatever stands between a call and its output out of the way.",
  isRoutine: true,
  rewrite: editingInput((input, { pairingOf, report }) => {
    const { callOf } = pairingOf(input);
    const answered = new Set<unknown>(callOf.values());
    const waiting = new Set<unknown>();
    const ordered: unknown[] = [];
    let callsAndOutputs: unknown[] = [];
    let after: unknown[] = [];

    for (const [at, item] of input.entries()) {
      const body = isObject(item) ? item : {};
      // The conversation goes on while an `async` call runs.
      if (isClientCall(body) && answered.has(body) && !body.async) waiting.add(body);
      if (waiting.size === 0) ordered.push(item);
      else if (isClientCall(body) || isOutput(body)) callsAndOutputs.push(item);
      else (isModelOutput(body) ? ordered : after).push(item);
      if (!waiting.delete(callOf.get(at)) || waiting.size > 0) continue;
      for (const each of [...callsAndOutputs, ...after]) ordered.push(each);
      callsAndOutputs = [];
      after = [];
    }

    const result = keepIfSame(input, [...ordered, ...callsAndOutputs, ...after]);
    if (result !== input) {
      report({
        problem: "An item stands between a call and its output",
        remedy: "the model's went before the call, and any other after the output",
      });
    }
    return result;
  }),
};
