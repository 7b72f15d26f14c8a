import { asObject } from "../../json/values.js";
import { isFinished, payloadText } from "../../protocol/calls.js";
import { identityOfCall, labelOf } from "../../protocol/identity.js";
import { meetsSchema } from "../../schema/check.js";
import type { ItemRule } from "../reply-rule.js";

export const strictCall: ItemRule = {
  id: "strict-call",
  summary: "Hold the call of a `strict` tool to its schema, where the backend got a looser one.",
  start: ({ catalog }) => ({
    inspect(call) {
      const tool = catalog.find(identityOfCall(call));
      if (!tool || !catalog.isLoosened(tool) || !isFinished(call)) return undefined;
      if (meetsSchema(payloadText(call), asObject(tool.declaration.parameters) ?? {})) {
        return undefined;
      }
      return {
        problem:
          "The call breaks the schema of a `strict` tool, which the backend did not get whole",
        remedy: "the turn was ended",
        items: [],
        failure: {
          code: "invalid_prompt",
          message: `callward ended the turn: the model's call to "${labelOf(tool)}" breaks that tool's strict schema, and this backend cannot enforce it. Ask again, or set \`strict\` to false and check the arguments in the tool.`,
        },
      };
    },
  }),
};
