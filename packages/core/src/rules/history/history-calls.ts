import { parseJson, patch } from "../../json/lossless.js";
import { memoized } from "../../json/memoize.js";
import { asText, editObjects, isObject, type JsonObject } from "../../json/values.js";
import { isNamedCall, payloadText } from "../../protocol/calls.js";
import { identityOfCall, isLegalName, labelOf, legalName } from "../../protocol/identity.js";
import { editingInput, type RequestRule } from "../request-rule.js";

/** Set once the backend has refused a call's name. Every illegal name is then rewritten. */
export const NAMES = "names";

export const historyCalls: RequestRule = {
  id: "history-calls",
  summary: "Repair a stored call whose name or cut-off arguments get every later turn refused.",
  rewrite: editingInput((input, { report, catalog, wasRefused, document }) =>
    editObjects(input, (call) => {
      if (!isNamedCall(call)) return call;
      if (memoized(isSound, call)) return call;
      const tool = identityOfCall(call);
      const name = asText(call.name) ?? "unnamed";
      const declared = catalog.find(catalog.behindAlias(tool) ?? tool);
      // The model imitates its history, so a call keeps a declared name until that is refused.
      const isAccepted = isLegalName(name) || (declared?.name === name && !wasRefused(NAMES));
      const repaired = patch(call, {
        name: isAccepted ? name : legalName(name.replace(/^functions\./, "")),
        ...(call.type === "function_call" && {
          arguments: asObjectText(payloadText(call, document)),
        }),
      });
      if (repaired !== call) {
        const problem = "A call in the history has a refused name or broken arguments";
        report({ problem, remedy: "it was rewritten in a legal form" }, labelOf(tool));
      }
      return repaired;
    }),
  ),
};

const isSound = ({ type, name, arguments: text }: JsonObject): boolean =>
  isLegalName(asText(name) ?? "") &&
  (type !== "function_call" || isObject(parseJson(asText(text) ?? "")));

/** Broken arguments are quoted, never completed: the model should see what it really wrote. */
function asObjectText(text: string): string {
  if (isObject(parseJson(text))) return text;
  return text.trim() === "" ? "{}" : JSON.stringify({ unparsed_arguments: text });
}
