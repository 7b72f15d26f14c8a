import { parseJson, patch } from "../../json/lossless.js";
import { asObject } from "../../json/values.js";
import { isNamedCall, payloadText, retarget } from "../../tools/calls.js";
import { identityOfCall } from "../../tools/identity.js";
import type { BuiltInCallRule } from "../rule.js";

export const restoreCall: BuiltInCallRule = {
  id: "restore-call",
  summary:
    "Give a call the name and kind that the client declared before its tools were rewritten.",
  namesOnly: true,
  start: ({ catalog }) => ({
    inspect(call, { document }) {
      const tool = isNamedCall(call) && catalog.behindAlias(identityOfCall(call));
      if (!tool) return undefined;
      let restored = retarget(call, tool, document);
      if (tool.kind === "custom" && call.type === "function_call") {
        // We asked for `input`, so it is the payload even if the model added other arguments.
        const { input } = asObject(parseJson(payloadText(call, document))) ?? {};
        if (typeof input === "string") restored = patch(restored, { input });
      }
      if (restored === call) return undefined;
      return {
        problem: "The backend called a tool in its rewritten form",
        remedy: "the declared form was restored",
        calls: [restored],
      };
    },
  }),
};
