import { parseEmbedded, parseJson, patch, printJson } from "../../json/lossless.js";
import { isObject } from "../../json/values.js";
import { isFinished } from "../../protocol/calls.js";
import type { ItemChange, ItemRule } from "../reply-rule.js";

export const callArguments: ItemRule = {
  id: "call-arguments",
  summary: "Repair function arguments that came as an object, encoded twice, or empty.",
  isRepair: true,
  start: () => ({
    inspect(call, { document }) {
      if (call.type !== "function_call") return undefined;
      const repaired = (problem: string, text: string): ItemChange => ({
        problem: `The call's arguments ${problem}`,
        remedy: "they were written as a JSON object in a string",
        items: [patch(call, { arguments: text })],
      });

      const sent = call.arguments ?? "";
      if (isObject(sent)) return repaired("are not a string", printJson(sent, document));
      if (typeof sent !== "string") return undefined;
      const start = sent.trimStart();
      // Arguments cut off before their first character are truncated, not empty.
      if (start === "") return isFinished(call) ? repaired("are empty", "{}") : undefined;
      const inner = start.startsWith('"') && parseJson(sent);
      if (typeof inner !== "string" || !isObject(parseEmbedded(inner))) return undefined;
      return repaired("are encoded twice", inner);
    },
  }),
};
