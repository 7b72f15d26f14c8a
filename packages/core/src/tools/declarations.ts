import { digest } from "../json/digest.js";
import { patch } from "../json/lossless.js";
import { asList, isObject, type JsonObject } from "../json/values.js";
import { identityOfDeclaration, type ToolIdentity } from "../protocol/identity.js";

/** Where a list of tools was declared: the request's `tools`, or an item of that type. */
type DeclarationSource = "tools" | "additional_tools" | "tool_search_output";

export interface DeclarationList {
  readonly source: DeclarationSource;
  readonly tools: readonly unknown[];
}

/** One tool, and the namespace declaration that holds it, if any. */
export interface Declared {
  readonly declaration: JsonObject;
  readonly group: JsonObject | undefined;
  readonly source: DeclarationSource;
}

export const identityOf = ({ declaration, group }: Declared): ToolIdentity =>
  identityOfDeclaration(declaration, group);

export function listDeclaredBy(item: unknown): DeclarationList | undefined {
  if (!isObject(item) || !Array.isArray(item.tools)) return undefined;
  if (item.type !== "additional_tools" && item.type !== "tool_search_output") return undefined;
  return { source: item.type, tools: item.tools };
}

const isGroup = (declaration: JsonObject): boolean =>
  declaration.type === "namespace" && asList(declaration.tools).length > 0;

/** The tools of a list, with groups opened. An empty group stands for itself. */
export function membersOf({ source, tools }: DeclarationList): Declared[] {
  return tools.filter(isObject).flatMap((tool): Declared[] =>
    isGroup(tool)
      ? asList(tool.tools)
          .filter(isObject)
          .map((declaration) => ({ declaration, group: tool, source }))
      : [{ declaration: tool, group: undefined, source }],
  );
}

/** The tool with these members of its declaration changed, or `undefined` if none differs. */
export function redeclare(tool: Declared, changes: JsonObject): Declared | undefined {
  const declaration = patch(tool.declaration, changes);
  return declaration === tool.declaration ? undefined : { ...tool, declaration };
}

/** The tool with its declaration and its group edited alike, or `undefined` if neither changes. */
export function editWithGroup(
  tool: Declared,
  edit: (entry: JsonObject) => JsonObject,
): Declared | undefined {
  const declaration = edit(tool.declaration);
  const group = tool.group && edit(tool.group);
  if (declaration === tool.declaration && group === tool.group) return undefined;
  return { ...tool, declaration, group };
}

/** Some clients repeat a list in every request of a chain, and a carry must not grow with that. */
export class DeclarationLists {
  readonly all: DeclarationList[];
  /** Most requests have one list or none, and need no hashes. */
  #hashes: Set<string> | undefined;

  constructor(known: readonly DeclarationList[]) {
    this.all = [...known];
  }

  add(list: DeclarationList): void {
    if (this.all.length === 0) return void this.all.push(list);
    const hashes = (this.#hashes ??= new Set(this.all.map(digest)));
    const hash = digest(list);
    if (!hashes.has(hash)) this.all.push(list);
    hashes.add(hash);
  }
}

/** A search that the client runs. Any other `tool_search` is hosted. */
export const isClientSearch = ({ type, execution }: JsonObject): boolean =>
  type === "tool_search" && execution === "client";

/** The same function with its `parameters` edited, or `undefined` if that changes nothing. */
export function editParameters(
  tool: Declared,
  edit: (parameters: JsonObject) => JsonObject,
): Declared | undefined {
  const { type, parameters } = tool.declaration;
  if (type !== "function" || !isObject(parameters)) return undefined;
  return redeclare(tool, { parameters: edit(parameters) });
}
