import { redeclare } from "../../tools/declarations.js";
import { isNamedKind, legalName } from "../../protocol/identity.js";
import type { ToolRule } from "../request-rule.js";

export const legalNames: ToolRule = {
  id: "legal-names",
  summary: "Keep tool names within 64 characters of `A-Z`, `a-z`, `0-9`, `_` and `-`.",
  problem: "The backend does not take this tool name",
  remedy: "it was given a plain one",
  rewrite(tool) {
    const { type, name } = tool.declaration;
    if (!isNamedKind(type) || typeof name !== "string") return undefined;
    return redeclare(tool, { name: legalName(name) });
  },
};
