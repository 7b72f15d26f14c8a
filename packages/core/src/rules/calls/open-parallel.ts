import type { JsonObject } from "../../json/values.js";
import { identityOfCall } from "../../protocol/identity.js";
import { splitCall } from "../../protocol/split-call.js";
import { batchIn } from "../../tools/parallel.js";
import type { ItemRule } from "../reply-rule.js";

const BLANK = { name: undefined, namespace: undefined, arguments: undefined };

export const openParallel: ItemRule = {
  id: "open-parallel",
  summary: "Open an undeclared `multi_tool_use.parallel` wrapper into single calls.",
  isRepair: true,
  start: ({ catalog }) => ({
    inspect(wrapper) {
      const calls = batchIn(wrapper, catalog)?.calls;
      if (!calls?.length || catalog.hasWrapper) return undefined;
      const isDeclared = (call: JsonObject | undefined): call is JsonObject =>
        call !== undefined && catalog.find(identityOfCall(call)) !== undefined;
      if (!calls.every(isDeclared)) {
        return { problem: "An undeclared parallel wrapper names an undeclared tool" };
      }
      return {
        problem: "The calls came in a parallel wrapper that the client did not declare",
        remedy: "it was opened into single calls",
        items: splitCall(
          wrapper,
          calls.map((call) => ({ ...BLANK, ...call })),
        ),
      };
    },
  }),
};
