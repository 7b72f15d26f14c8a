import { parseJson, patch } from "../../json/lossless.js";
import { asObject, isObject, type JsonObject } from "../../json/values.js";
import { isNamedCall, payloadText, retarget } from "../../protocol/calls.js";
import type { CatalogTool } from "../../tools/catalog.js";
import { identityOfCall, isWrapperTool } from "../../protocol/identity.js";
import { isWrapper } from "../../tools/parallel.js";
import type { ItemRule } from "../reply-rule.js";

export const callName: ItemRule = {
  id: "call-name",
  summary: "Repair a garbled name, namespace or kind when exactly one declared tool fits.",
  namesOnly: true,
  isRepair: true,
  start: ({ catalog }) => ({
    inspect(call, { document }) {
      if (!isNamedCall(call)) return undefined;
      const sent = identityOfCall(call);
      if (catalog.find(sent) || catalog.behindSelfNamespace(sent)) return undefined;
      const [tool, ...others] = catalog.candidatesFor(sent);
      // A wrapper is for `open-parallel`, unless it is a garbled call to one that was declared.
      if (isWrapper(call) && !(tool && isWrapperTool(tool))) return undefined;
      if (others.length > 0) return { problem: "The call's name fits several declared tools" };
      if (!tool) {
        return !catalog.isEmpty ? { problem: "The call names no declared tool" } : undefined;
      }
      const repaired = retarget(call, tool, document);
      const becameFunction = tool.kind === "function" && sent.kind === "custom";
      return {
        problem: "The call matches no declared tool as sent",
        remedy: "it was sent to the one tool that fits",
        items: [becameFunction ? withArguments(repaired, tool) : repaired],
      };
    },
  }),
};

/** Free text has one reading as arguments only if the function takes a single string. */
function withArguments(call: JsonObject, { declaration }: CatalogTool): JsonObject {
  const text = payloadText(call);
  if (isObject(parseJson(text))) return call;
  const schema = asObject(declaration.parameters);
  const properties = asObject(schema?.properties) ?? {};
  const [name, ...others] = Object.keys(properties);
  if (name === undefined || others.length > 0) return call;
  if (asObject(properties[name])?.type !== "string") return call;
  return patch(call, { arguments: JSON.stringify({ [name]: text }) });
}
