import { patch } from "../../json/lossless.js";
import { isNamedCall } from "../../protocol/calls.js";
import { identityOfCall } from "../../protocol/identity.js";
import type { ItemRule } from "../reply-rule.js";

export const selfNamespace: ItemRule = {
  id: "self-namespace",
  summary: "Remove a namespace that only repeats the name of a bare tool.",
  namesOnly: true,
  isRepair: true,
  start: ({ catalog }) => ({
    inspect(call) {
      const tool = isNamedCall(call) && catalog.behindSelfNamespace(identityOfCall(call));
      if (!tool || catalog.expectsSelfNamespace(tool)) return undefined;
      return {
        problem: "The call has its own name as namespace",
        remedy: "the namespace was removed",
        items: [patch(call, { namespace: undefined })],
      };
    },
  }),
};
