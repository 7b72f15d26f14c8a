import { Findings } from "../findings.js";
import { digest } from "../json/digest.js";
import { patch } from "../json/lossless.js";
import { asList, editObjects, isObject, type JsonObject, keepIfSame } from "../json/values.js";
import { pushAt } from "../multimap.js";
import { isClientCall, isNamedCall } from "../protocol/calls.js";
import { isNamedKind, keyOf } from "../protocol/identity.js";
import { TOOL_RULES } from "../rules/registry.js";
import type { RequestContext } from "../rules/request-rule.js";
import {
  type DeclarationList,
  type Declared,
  identityOf,
  listDeclaredBy,
} from "../tools/declarations.js";
import { followCall, followChoice } from "./mentions.js";
import { type Rewritten, ToolRewriter } from "./tool-rewriter.js";

/** Applies the tool rules wherever the request declares or names a tool. */
export function rewriteDeclarations(
  request: JsonObject,
  { plan, catalog, carry }: Pick<RequestContext, "plan" | "catalog" | "carry">,
  findings: Findings,
): JsonObject {
  const rules = plan.active(TOOL_RULES);
  if (rules.length === 0) return request;
  const rewriter = new ToolRewriter(rules, plan, catalog, findings);
  const ownList: DeclarationList = { source: "tools", tools: asList(request.tools) };
  const own = rewriter.list(ownList);
  const hoisted: Rewritten[] = [];

  function rewriteList(list: DeclarationList): Rewritten[] {
    const tools = rewriter.list(list);
    for (const tool of tools) if (tool.after?.source === "tools") hoisted.push(tool);
    return tools;
  }

  function rewriteItem(item: JsonObject): JsonObject | JsonObject[] {
    if (isNamedCall(item) || (item.type === "tool_search_call" && isClientCall(item))) {
      return followCall(item, rewriter, catalog, request);
    }
    const list = listDeclaredBy(item);
    if (!list) return rewriter.item(item, []) ?? [];
    const rewritten = rewriteList(list);
    const tools = reassemble(list, rewritten);
    if (list.source === "additional_tools" && tools.length === 0 && tools !== list.tools) return [];
    const declared = rewritten.flatMap(({ after }) => after ?? []);
    return rewriter.item(patch(item, { tools }), declared) ?? [];
  }

  // The backend never stored what was hoisted from earlier requests of the chain.
  for (const list of carry?.declarations ?? []) rewriteList(list);
  const input = Array.isArray(request.input)
    ? editObjects(request.input, rewriteItem)
    : request.input;
  const tools = reassemble(ownList, hoisted.length > 0 ? latestOfEach([...own, ...hoisted]) : own);
  const tool_choice = followChoice(request.tool_choice, rewriter, catalog);
  rewriter.report();
  return patch(request, { input, tool_choice, ...(tools !== ownList.tools && { tools }) });
}

/** A tool declared again keeps its place, so that `tools` grows only at its end. */
function latestOfEach(tools: readonly Rewritten[]): Rewritten[] {
  const keyed = tools.map((tool): [string, Rewritten] => {
    const identity = identityOf(tool.before);
    const isUnique = isNamedKind(identity.kind) || identity.kind === "tool_search";
    return [isUnique ? keyOf(identity) : digest(tool.before.declaration), tool];
  });
  return [...new Map(keyed).values()];
}

/** The list with the tools that now belong in it, each group where its first member stands. */
function reassemble(list: DeclarationList, tools: readonly Rewritten[]): readonly unknown[] {
  if (tools.every(({ before, after }) => before === after)) return list.tools;
  const entries = new Map<unknown, Declared[]>();
  for (const { after } of tools) {
    if (after?.source !== list.source) continue;
    pushAt(entries, after.group ? after.group.name : after, after);
  }
  const declarations = [...entries.values()].map((members) => {
    const group = members[0]?.group;
    const inner = members.map(({ declaration }) => declaration);
    return group ? patch(group, { tools: keepIfSame(asList(group.tools), inner) }) : inner[0];
  });
  return [...declarations, ...list.tools.filter((entry) => !isObject(entry))];
}
