import type { Comparison } from "../agents/agent.js";
import { VOLATILE_ARGUMENTS } from "../agents/codex.js";
import { AGENT_TOOLS } from "../agents/registry.js";
import { globMatcher } from "../glob.js";
import { asObject, type JsonObject } from "../json/values.js";
import { isNamedKind, labelOf, type ToolIdentity } from "../protocol/identity.js";

/** Tools whose repeat within one response is hidden, and how two calls of them are compared. */
export interface SideEffect {
  /** A glob, tried against `name`, `namespace.name` and `namespace__name`. */
  readonly tool: string;
  /** Arguments that may differ between two sends of one call, besides the usual timeouts. */
  readonly volatile?: readonly string[] | undefined;
  /** List arguments whose order does not matter. */
  readonly unordered?: readonly string[] | undefined;
  /** An argument that makes the call a harmless poll when it is empty or missing. */
  readonly pollIfEmpty?: string | undefined;
}

/** A tool, with its declaration if that is known. */
export type KnownTool = ToolIdentity & { readonly declaration?: JsonObject };

export interface SideEffectTable {
  /**
   * Gives how to compare two calls of a tool, if it is on the list.
   *
   * @param given A call's arguments, which stand in for the parameters of an undeclared tool.
   */
  (tool: KnownTool, given?: unknown): Comparison | undefined;
  /** Whether the user has said that the tool may run twice. */
  isRepeatable(tool: ToolIdentity): boolean;
}

export function sideEffectTable(
  added: readonly SideEffect[],
  repeatable: readonly string[],
): SideEffectTable {
  const isRepeatable = toolMatcher(repeatable);
  const entries = added.map((entry) => ({ entry, matches: toolMatcher([entry.tool]) }));
  const comparisonOf = (tool: KnownTool, given?: unknown): Comparison | undefined => {
    if (tool.kind === "computer" || isRepeatable(tool)) return undefined;
    const found: Comparison[] = entries
      .filter(({ matches }) => isNamedKind(tool.kind) && matches(tool))
      .map(({ entry }) => entry);
    found.push(...agentToolsLike(tool, given));
    if (found.length === 0) return undefined;
    return {
      volatile: [...VOLATILE_ARGUMENTS, ...found.flatMap((entry) => entry.volatile ?? [])],
      unordered: found.flatMap((entry) => entry.unordered ?? []),
      pollIfEmpty: found.find((entry) => entry.pollIfEmpty)?.pollIfEmpty,
      readIf: found.find((entry) => entry.readIf)?.readIf,
      file: found.find((entry) => entry.file)?.file,
      session: found.find((entry) => entry.session)?.session,
    };
  };
  return Object.assign(comparisonOf, { isRepeatable });
}

function agentToolsLike(tool: KnownTool, given: unknown): Comparison[] {
  const { declaration, kind } = tool;
  const label = labelOf(tool);
  const known = asObject(declaration ? asObject(declaration.parameters)?.properties : given) ?? {};
  const has = (parameter: string): boolean =>
    kind === "function" && Object.hasOwn(known, parameter);
  return AGENT_TOOLS.filter(
    ({ names, parameters = [] }) => names.includes(label) && parameters.every(has),
  );
}

function toolMatcher(globs: readonly string[]): (tool: ToolIdentity) => boolean {
  const matches = globMatcher(globs);
  return (tool) =>
    matches(tool.name) ||
    (tool.namespace !== "" &&
      (matches(labelOf(tool)) || matches(`${tool.namespace}__${tool.name}`)));
}
