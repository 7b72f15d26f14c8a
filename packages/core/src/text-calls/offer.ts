// What a request lets the model call, and which markup it merely shows the model.
import { textNestsDeeperThan } from "../json/depth.js";
import { remembered } from "../json/lasting.js";
import { parseJson } from "../json/lossless.js";
import { asList, asObject, asText, isObject, type JsonObject, objectsIn } from "../json/values.js";
import { isNamedKind, labelOf } from "../protocol/identity.js";
import { isModelOutput } from "../protocol/pairing.js";
import { type Declared, identityOf, listDeclaredBy, membersOf } from "../tools/declarations.js";
import { MAX_DEPTH } from "../tools/operation.js";
import { SchemaTypes } from "../tools/schema-types.js";
import type { Parameter, WrittenCall } from "./syntaxes.js";

/** The tools that the model may call, by each name that it may write. */
export type Offer = ReadonlyMap<string, Declared>;

/** The members of a request that declare or restrict tools. */
export function offerIn({ tools, tool_choice }: JsonObject, lists: readonly unknown[]): Offer {
  if (tool_choice === "none") return new Map();
  const choice = asObject(tool_choice);
  const chosen = choice && new Set(objectsIn(choice.tools ?? [choice]).map(({ name }) => name));
  const offered = [
    { source: "tools" as const, tools: asList(tools) },
    ...lists.flatMap((item) => listDeclaredBy(item) ?? []),
  ]
    .flatMap(membersOf)
    .filter(
      ({ declaration: { type, name } }) => isNamedKind(type) && (!chosen || chosen.has(name)),
    );
  return new Map(offered.map((tool) => [labelOf(identityOf(tool)), tool]));
}

/** The call as an item with no ids, or `undefined` if the tool was not offered. */
export function itemFor({ name, args }: WrittenCall, offer: Offer): JsonObject | undefined {
  const tool = offer.get(name) ?? offer.get(name.replace(/^functions\./, ""));
  const text = tool && (typeof args === "string" ? args : argumentsOf(args, tool));
  if (!tool || !text || !isObject(parseJson(text))) return undefined;
  // JSON in a string or a parameter has not met the cursor's limit.
  if (textNestsDeeperThan(MAX_DEPTH, text)) return undefined;
  const identity = identityOf(tool);
  const namespace = identity.namespace ? { namespace: identity.namespace } : undefined;
  return { type: "function_call", ...namespace, name: identity.name, arguments: text };
}

/** A value with no type of its own stays text wherever the schema allows that. */
function argumentsOf(parameters: readonly Parameter[], { declaration }: Declared): string {
  const schema = asObject(declaration.parameters) ?? {};
  const types = new SchemaTypes(schema, 2000 + 16 * parameters.length);
  const members = parameters.map(({ name, text, form }) => {
    const isText = form ? form === "string" : types.allows(types.below(schema, name), "string");
    const json = isText || parseJson(text) === undefined ? JSON.stringify(text) : text.trim();
    return `${JSON.stringify(name)}:${json}`;
  });
  return `{${members.join()}}`;
}

/** A part of every syntax. */
const MARKER = /tool[_▁]call|<function=|DSML|\[TOOL_CALLS|<\|(python_tag|message)\|>/;

export const withoutBlanks = (text: string): string => text.replace(/\s+/g, "");

/** The texts of a request that the model did not write, and that hold markup. Few do. */
export const shownMarkup = ({ instructions, input }: JsonObject): string[] => [
  ...markupIn([instructions, asText(input)]),
  ...objectsIn(input)
    .filter((item) => remembered(hasMarkup, item))
    .flatMap(markupInItem),
];

const hasMarkup = (item: JsonObject): boolean => markupInItem(item).length > 0;

const markupInItem = (item: JsonObject): string[] =>
  isModelOutput(item) ? [] : markupIn([item.content, item.output]);

function markupIn(texts: readonly unknown[]): string[] {
  const shown: string[] = [];
  function visit(value: unknown, depth: number): void {
    if (typeof value === "string" && MARKER.test(value)) {
      shown.push(withoutBlanks(value));
      // A tool's output is often JSON, in which the markup's own quotes are escaped.
      if (depth < 8 && /^[[{"]/.test(value)) visit(parseJson(value), depth + 1);
    } else if (typeof value === "object" && value && depth < 8) {
      for (const inner of Object.values(value)) visit(inner, depth + 1);
    }
  }
  visit(texts, 0);
  return shown;
}
