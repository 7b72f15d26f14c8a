import { withValue } from "../../json/paths.js";
import { editObjects } from "../../json/values.js";
import { isReference } from "../../protocol/item-types.js";
import { editingInput, type RequestRule } from "../request-rule.js";

export const dropItemFields: RequestRule = {
  id: "drop-item-fields",
  summary: "Remove the members of input items that the profile lists.",
  isRoutine: true,
  rewrite: editingInput((input, { plan, report }) =>
    plan.dropItemFields.reduce((current, path) => {
      // A reference is nothing but its id.
      const next = editObjects(current, (item) =>
        isReference(item) && path === "id" ? item : withValue(item, path, undefined),
      );
      if (next !== current) {
        const problem = `The backend does not take \`${path}\` in an item`;
        report({ problem, remedy: "it was removed from each" });
      }
      return next;
    }, input),
  ),
};
