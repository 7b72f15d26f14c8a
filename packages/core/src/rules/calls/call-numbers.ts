import { parseJson, patch } from "../../json/lossless.js";
import { asObject } from "../../json/values.js";
import { identityOfCall } from "../../protocol/identity.js";
import { repairNumbers } from "../../repairs/numbers.js";
import type { ItemRule } from "../reply-rule.js";

/** A quoted number, a fraction or an exponent. Most arguments have none. */
const SUSPECT = /"-?\d|\d[.eE][-+\d]/;

export const callNumbers: ItemRule = {
  id: "call-numbers",
  summary: 'Write `"1000"` as a number, and `1000.0` as an integer, where the tool needs that.',
  isRepair: true,
  start: ({ catalog }) => ({
    inspect(call) {
      const sent = call.arguments;
      if (typeof sent !== "string" || !SUSPECT.test(sent)) return undefined;
      const schema = asObject(catalog.declarationFor(identityOfCall(call))?.declaration.parameters);
      if (!schema || parseJson(sent) === undefined) return undefined;
      const repaired = repairNumbers(sent, schema);
      if (repaired === sent) return undefined;
      return {
        problem: "A number in the call's arguments is in a form that the tool cannot read",
        remedy: "it was rewritten with the same value",
        items: [patch(call, { arguments: repaired })],
      };
    },
  }),
};
