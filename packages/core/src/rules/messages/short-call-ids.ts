import { digest } from "../../json/digest.js";
import { patch } from "../../json/lossless.js";
import { asText, editObjects } from "../../json/values.js";
import { isClientCall } from "../../protocol/calls.js";
import { editingInput, type RequestRule } from "../request-rule.js";

const LENGTH = 9;

export const shortCallIds: RequestRule = {
  id: "short-call-ids",
  summary: "Write each `call_id` in the history as nine letters and digits.",
  isRoutine: true,
  rewrite: editingInput((input, { report }) => {
    // An output whose call is on the server must keep the id that the server knows.
    const issued = new Set<string>();
    return editObjects(input, (item) => {
      const id = asText(item.call_id);
      if (!id || (id.length === LENGTH && /^[a-z\d]+$/i.test(id))) return item;
      if (isClientCall(item)) issued.add(id);
      if (!issued.has(id)) return item;
      report({
        problem: "The model's template refuses this `call_id`",
        remedy: "its hash was sent",
      });
      return patch(item, { call_id: digest(id).slice(0, LENGTH) });
    });
  }),
};
