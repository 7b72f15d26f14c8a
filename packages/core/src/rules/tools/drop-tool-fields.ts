import { removalOf } from "../../json/lossless.js";
import { redeclare } from "../../tools/declarations.js";
import { isNamedKind } from "../../protocol/identity.js";
import type { ToolRule } from "../request-rule.js";

export const dropToolFields: ToolRule = {
  id: "drop-tool-fields",
  summary: "Remove the members of a declaration that the profile lists.",
  problem: "The backend does not take a member of this declaration",
  remedy: "the member was removed",
  rewrite(tool, { dropToolFields: fields }) {
    const { declaration } = tool;
    // Without `external_web_access: false` and its like, a hosted tool would do more than allowed.
    const losesRestriction = fields.some((field) => declaration[field] === false);
    if (losesRestriction && !isNamedKind(declaration.type)) return null;
    return redeclare(tool, removalOf(fields));
  },
};
