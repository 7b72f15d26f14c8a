import { RESERVED_GROUP } from "../../protocol/identity.js";
import type { ToolRule } from "../request-rule.js";

export const openFunctionsGroup: ToolRule = {
  id: "open-functions-group",
  summary: "Declare the members of the reserved `functions` group at the top level.",
  problem: "The backend does not take the `functions` group",
  remedy: "its members were moved to the top level",
  rewrite: (tool) =>
    tool.group?.name === RESERVED_GROUP ? { ...tool, group: undefined } : undefined,
};
