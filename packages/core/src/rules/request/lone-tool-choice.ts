import { patch } from "../../json/lossless.js";
import { asList } from "../../json/values.js";
import { listDeclaredBy } from "../../tools/declarations.js";
import type { RequestRule } from "../request-rule.js";

export const loneToolChoice: RequestRule = {
  id: "lone-tool-choice",
  summary: "Remove `tool_choice` from a request that declares no tools.",
  isRoutine: true,
  rewrite(request, { carry, report }) {
    if (request.tool_choice === undefined || asList(request.tools).length > 0) return request;
    const isDeclaredByItem =
      carry?.declarations.length || asList(request.input).some(listDeclaredBy);
    if (request.prompt || isDeclaredByItem) return request;
    report({
      problem: "The request sets `tool_choice` but has no tools",
      remedy: "it was removed",
    });
    return patch(request, { tool_choice: undefined });
  },
};
