import type { JsonObject } from "../../json/values.js";
import { isClientSearch } from "../../tools/declarations.js";
import { isNamedKind, RESERVED_GROUP } from "../../protocol/identity.js";
import type { ToolRule } from "../request-rule.js";

export const dropTools: ToolRule = {
  id: "drop-tools",
  summary: "Leave out the tool types that the profile lists.",
  problem: "The backend does not take this tool",
  rewrite({ declaration, group }, { dropTools: types }) {
    // A backend that keeps the reserved group runs the custom tools inside it.
    if (declaration.type === "custom" && group?.name === RESERVED_GROUP) return undefined;
    const isListed = types.some(
      (type) => type === declaration.type || (type === "hosted" && isBuiltIn(declaration)),
    );
    return isListed ? null : undefined;
  },
};

const isBuiltIn = (tool: JsonObject): boolean =>
  !isNamedKind(tool.type) && tool.type !== "namespace" && !isClientSearch(tool);
