import { globMatcher } from "../glob.js";
import { asObject, type JsonObject } from "../json/values.js";
import { isNamedKind, labelOf, type ToolIdentity } from "../protocol/identity.js";
import { AGENT_TOOLS } from "./agent-tools.js";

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

export interface Comparison extends Omit<SideEffect, "tool"> {
  /** An argument, and the value of it that makes the call a harmless read. */
  readonly readIf?: readonly [argument: string, value: string] | undefined;
  /** The argument that names the one file which the tool writes. */
  readonly file?: string | undefined;
  /** The argument that names the terminal session into which the tool types. */
  readonly session?: string | undefined;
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

const VOLATILE = [
  "yield_time_ms",
  "max_output_tokens",
  "max_output_length",
  "timeout_ms",
  "max_tokens",
  "justification",
  "prefix_rule",
];

const agentTool = (name: string, comparison: Comparison = {}): [string, Comparison][] =>
  ["", "collaboration.", "multi_agent_v1."].map((prefix) => [prefix + name, comparison]);

// By full name, so that an MCP tool that shares one of these names is not on the list.
const BUILT_IN = new Map<string, Comparison>([
  ["exec_command", {}],
  ["write_stdin", { pollIfEmpty: "chars", session: "session_id" }],
  ["apply_patch", {}],
  ["shell", {}],
  ["local_shell", {}],
  ["shell_command", {}],
  ["exec", {}],
  ...agentTool("send_input"),
  ...agentTool("send_message"),
  ...agentTool("followup_task"),
  ...agentTool("wait_agent", { unordered: ["targets"] }),
  ...agentTool("close_agent"),
  ...agentTool("resume_agent"),
]);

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
    const builtIn = BUILT_IN.get(labelOf(tool));
    if (builtIn) found.push(builtIn);
    found.push(...agentToolsLike(tool, given));
    if (found.length === 0) return undefined;
    return {
      volatile: [...VOLATILE, ...found.flatMap((entry) => entry.volatile ?? [])],
      unordered: found.flatMap((entry) => entry.unordered ?? []),
      pollIfEmpty: found.find((entry) => entry.pollIfEmpty)?.pollIfEmpty,
      readIf: found.find((entry) => entry.readIf)?.readIf,
      file: found.find((entry) => entry.file)?.file,
      session: builtIn?.session,
    };
  };
  return Object.assign(comparisonOf, { isRepeatable });
}

function agentToolsLike(tool: KnownTool, given: unknown): Comparison[] {
  if (tool.kind !== "function" || tool.namespace !== "") return [];
  const { declaration, name } = tool;
  const known = asObject(declaration ? asObject(declaration.parameters)?.properties : given) ?? {};
  return AGENT_TOOLS.filter(
    ({ names, parameters }) =>
      names.includes(name) && parameters.every((each) => Object.hasOwn(known, each)),
  ).map((entry) => ({ ...entry, file: entry.parameters.find((each) => /path$/i.test(each)) }));
}

function toolMatcher(globs: readonly string[]): (tool: ToolIdentity) => boolean {
  const matches = globMatcher(globs);
  return (tool) =>
    matches(tool.name) ||
    (tool.namespace !== "" &&
      (matches(labelOf(tool)) || matches(`${tool.namespace}__${tool.name}`)));
}
