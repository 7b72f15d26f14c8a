import { nestsDeeperThan } from "../../json/depth.js";
import { parseJson, patch } from "../../json/lossless.js";
import { asObject, isObject } from "../../json/values.js";
import { isFinished } from "../../protocol/calls.js";
import { identityOfCall } from "../../protocol/identity.js";
import { MAX_DEPTH } from "../../operations/operation.js";
import { isUsable, repairShape } from "../../repairs/shape.js";
import type { ItemRule } from "../reply-rule.js";

export const callShape: ItemRule = {
  id: "call-shape",
  summary: "Unquote a list or object, and rename the one required argument, where that fits.",
  isRepair: true,
  start: ({ catalog }) => ({
    inspect(call) {
      const sent = call.arguments;
      if (typeof sent !== "string" || !isFinished(call)) return undefined;
      const schema = asObject(catalog.declarationFor(identityOfCall(call))?.declaration.parameters);
      const parsed = schema && parseJson(sent);
      if (!schema || !isObject(parsed) || nestsDeeperThan(MAX_DEPTH, parsed)) return undefined;
      const repaired = repairShape(sent, schema);
      if (repaired === sent || !isUsable(repaired, schema)) return undefined;
      return {
        problem: "An argument is under another name, or is a list or object in a string",
        remedy: "it was written as the tool declares it",
        items: [patch(call, { arguments: repaired })],
      };
    },
  }),
};
