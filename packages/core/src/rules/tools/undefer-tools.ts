import { patch } from "../../json/lossless.js";
import { editWithGroup } from "../../tools/declarations.js";
import type { ToolRule } from "../request-rule.js";

export const undeferTools: ToolRule = {
  id: "undefer-tools",
  summary: "Remove `defer_loading`, so that a deferred tool is callable at once.",
  problem: "The backend does not take deferred tools",
  remedy:
    "`defer_loading` was removed and the tools put last, where they count towards the cached prefix",
  rewrite: (tool) => editWithGroup(tool, (entry) => patch(entry, { defer_loading: undefined })),
};
