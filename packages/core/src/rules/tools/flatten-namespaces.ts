import { patch } from "../../json/lossless.js";
import { identityOf } from "../../tools/declarations.js";
import { isNamedKind, legalName, RESERVED_GROUP } from "../../protocol/identity.js";
import type { ToolRule } from "../request-rule.js";

export const flattenNamespaces: ToolRule = {
  id: "flatten-namespaces",
  summary: "Declare the members of every group but `functions` at the top level, under flat names.",
  problem: "The backend does not take namespaces",
  remedy: "their members were given flat names",
  removesNamespaces: true,
  rewrite(tool) {
    const { kind, namespace, name } = identityOf(tool);
    // Only a group with no members, or one inside another, gets here as a tool.
    if (kind === "namespace") return null;
    if (!tool.group || tool.group.name === RESERVED_GROUP) return undefined;
    const joint = namespace === "" || namespace.endsWith("__") ? "" : "__";
    const declaration = isNamedKind(kind)
      ? patch(tool.declaration, { name: legalName(namespace + joint + name) })
      : tool.declaration;
    return { ...tool, declaration, group: undefined };
  },
};
