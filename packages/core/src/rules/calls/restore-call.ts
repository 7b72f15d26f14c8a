import { parseJson, patch } from "../../json/lossless.js";
import { asObject, type JsonObject } from "../../json/values.js";
import { isNamedCall, payloadText, retarget } from "../../protocol/calls.js";
import type { Catalog } from "../../tools/catalog.js";
import { identityOfCall } from "../../protocol/identity.js";
import { batchIn } from "../../tools/parallel.js";
import type { ItemRule } from "../reply-rule.js";

export const restoreCall: ItemRule = {
  id: "restore-call",
  summary:
    "Give a call the name and kind that the client declared before its tools were rewritten.",
  isRoutine: true,
  namesOnly: true,
  isRepair: true,
  start: ({ catalog }) => ({
    inspect(call, { document }) {
      const direct = restoreIdentity(call, catalog, document);
      const restored = (catalog.hasMoves && batchIn(direct, catalog)?.restored()) || direct;
      if (restored === call) return undefined;
      return {
        problem: "The backend called a tool in its rewritten form",
        remedy: "the declared form was restored",
        items: [restored],
      };
    },
  }),
};

function restoreIdentity(call: JsonObject, catalog: Catalog, document: unknown): JsonObject {
  const tool = isNamedCall(call) && catalog.behindAlias(identityOfCall(call));
  if (!tool) return call;
  const restored = retarget(call, tool, document);
  if (tool.kind !== "custom" || call.type !== "function_call") return restored;
  // We asked for `input`, so it is the payload even if the model added other arguments.
  const { input } = asObject(parseJson(payloadText(call, document))) ?? {};
  return typeof input === "string" ? patch(restored, { input }) : restored;
}
