import { patch } from "../../json/lossless.js";
import { editObjects } from "../../json/values.js";
import { roleOf } from "../../protocol/messages.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const dropRoles: RequestRule = {
  id: "drop-roles",
  summary: "Send messages in a role that the profile lists in the nearest other role.",
  isRoutine: true,
  rewrite: editingInput((input, { plan: { dropRoles: refused }, report }) => {
    const role = ["system", "developer"].find((each) => !refused.includes(each)) ?? "user";
    return editObjects(input, (item) => {
      const sent = refused.find((each) => each === roleOf(item));
      if (!sent) return item;
      report({
        problem: `The backend does not take the role \`${sent}\``,
        remedy: `its messages were sent as \`${role}\``,
      });
      return patch(item, { role });
    });
  }),
};
