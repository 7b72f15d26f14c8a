import { patch } from "../../json/lossless.js";
import { asList, editObjects } from "../../json/values.js";
import type { RequestRule } from "../request-rule.js";

/** The value that Gemini takes for a call that another model made. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

export const signaturePlaceholders: RequestRule = {
  id: "signature-placeholders",
  summary: "Mark the first call of a message as another model's, if it has no thought signature.",
  isRoutine: true,
  dialects: ["chat"],
  rewrite: (request, { report }) =>
    patch(request, {
      messages: editObjects(asList(request.messages), (message) => {
        if (!Array.isArray(message.tool_calls)) return message;
        const tool_calls = editObjects(message.tool_calls, (call, at) => {
          if (at > 0 || call.extra_content) return call;
          report({
            problem: "The backend needs a signature that an earlier call lacks",
            remedy: "a placeholder was sent",
          });
          return patch(call, { extra_content: UNSIGNED });
        });
        return patch(message, { tool_calls });
      }),
    }),
};
