import type { Comparison } from "../agents/agent.js";
import { EXEC_PRAGMA } from "../agents/codex.js";
import { canonical } from "../json/canonical.js";
import { nestsDeeperThan } from "../json/depth.js";
import { digest } from "../json/digest.js";
import { parseJson } from "../json/lossless.js";
import { outline } from "../json/outline.js";
import { asObject, isObject, type JsonObject } from "../json/values.js";
import { payloadText } from "../protocol/calls.js";
import { identityOfCall, keyOf, namespaceOf } from "../protocol/identity.js";
import type { Catalog } from "../tools/catalog.js";
import type { KnownTool, SideEffectTable } from "./side-effects.js";

/** What a call does, apart from how it was spelled. */
export interface Operation {
  /** Equal for two calls with the same tool and the same operative arguments. */
  readonly key: string;
  /** Whether running it twice could do harm. */
  readonly hasSideEffect: boolean;
  /** Whether it only asks for more from something that is running. */
  readonly isPoll: boolean;
  /** Whether its arguments make a tool that can write only read. */
  readonly isRead: boolean;
}

export interface Toolset {
  readonly catalog: Catalog;
  readonly sideEffects: SideEffectTable;
}

/** Deeper arguments are compared as text, so that no input can overflow the stack. */
export const MAX_DEPTH = 256;

export function operationOf(call: JsonObject, tools: Toolset, document?: unknown): Operation {
  const tool = toolOf(call, tools.catalog);
  const text = payloadText(call, document);
  const parsed = call.type === "custom_tool_call" ? undefined : parseJson(text);
  const comparison = tools.sideEffects(tool, parsed);
  const operative =
    parsed === undefined || nestsDeeperThan(MAX_DEPTH, parsed)
      ? `text ${tool.name === "exec" ? text.replace(EXEC_PRAGMA, "") : text}`
      : operativeArguments(text, comparison);
  const pollArgument = comparison?.pollIfEmpty;
  const isPoll =
    pollArgument !== undefined && isObject(parsed) && (parsed[pollArgument] ?? "") === "";
  const { readIf } = comparison ?? {};
  const isRead = readIf !== undefined && asObject(parsed)?.[readIf[0]] === readIf[1];
  return {
    key: digest([keyOf(tool), operative]),
    hasSideEffect: comparison !== undefined && !isPoll && !isRead && !isByProgram(call),
    isPoll,
    isRead,
  };
}

/** The entry of the side-effect list for this call's tool, if it has one. */
export function comparisonFor(call: JsonObject, tools: Toolset): Comparison | undefined {
  const tool = toolOf(call, tools.catalog);
  return tools.sideEffects(tool, tool.declaration ? undefined : parseJson(payloadText(call)));
}

export const isByProgram = (call: JsonObject): boolean =>
  Boolean(call.caller) && asObject(call.caller)?.type !== "direct";

/** The tool that a call means. With no declaration to go by, `a.b` is `b` in the namespace `a`. */
export function toolOf(call: JsonObject, catalog: Catalog): KnownTool {
  const sent = identityOfCall(call);
  const declared = catalog.resolve(sent);
  if (declared) return catalog.find(declared) ?? declared;
  if (sent.namespace === sent.name) return { ...sent, namespace: "" };
  const dot = sent.namespace === "" ? sent.name.indexOf(".") : -1;
  if (dot < 0) return sent;
  return {
    ...sent,
    namespace: namespaceOf(sent.name.slice(0, dot)),
    name: sent.name.slice(dot + 1),
  };
}

function operativeArguments(text: string, comparison: Comparison = {}): string {
  const root = outline(text);
  if (!root.members) return canonical(text, root);
  const members: string[] = [];
  for (const [name, node] of root.members) {
    if (comparison.volatile?.includes(name)) continue;
    const asSet = comparison.unordered?.includes(name) ? node.elements : undefined;
    const value = asSet?.map((element) => canonical(text, element)).sort() ?? canonical(text, node);
    members.push(JSON.stringify([name, value]));
  }
  return members.sort().join();
}
