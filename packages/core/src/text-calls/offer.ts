// What a request lets the model call.
import { textNestsDeeperThan } from "../json/depth.js";
import { parseEmbedded } from "../json/lossless.js";
import { asList, asObject, isObject, type JsonObject } from "../json/values.js";
import { MAX_DEPTH } from "../operations/operation.js";
import { isNamedKind, labelOf } from "../protocol/identity.js";
import { SchemaTypes } from "../schema/types.js";
import { type Declared, identityOf, listDeclaredBy, membersOf } from "../tools/declarations.js";
import { isAllowed } from "../tools/tool-choice.js";
import type { Parameter, WrittenCall } from "./syntaxes.js";

/** The tools that the model may call, by each name that it may write. */
export type Offer = ReadonlyMap<string, Declared>;

/** The members of a request that declare or restrict tools. */
export function offerIn({ tools, tool_choice }: JsonObject, lists: readonly unknown[]): Offer {
  const declared = [
    { source: "tools" as const, tools: asList(tools) },
    ...lists.flatMap((item) => listDeclaredBy(item) ?? []),
  ]
    .flatMap(membersOf)
    .filter(({ declaration }) => isNamedKind(declaration.type));
  const byLabel = new Map(declared.map((tool) => [labelOf(identityOf(tool)), tool]));
  return new Map(
    [...byLabel].filter(([, tool]) => {
      const identity = identityOf(tool);
      return isAllowed(identity, tool_choice, byLabel.has(identity.name));
    }),
  );
}

/** The call as an item with no ids, or `undefined` if the tool was not offered. */
export function itemFor({ name, args }: WrittenCall, offer: Offer): JsonObject | undefined {
  const tool = offer.get(name) ?? offer.get(name.replace(/^functions\./, ""));
  const text = tool && (typeof args === "string" ? args : argumentsOf(args, tool));
  if (!tool || !text || !isObject(parseEmbedded(text))) return undefined;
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
  function textOf({ text, form, members }: Parameter, place: unknown): string {
    if (members) return containerOf(members, place);
    const isText = form ? form === "string" : types.allows(place, "string");
    return isText || parseEmbedded(text) === undefined ? JSON.stringify(text) : text.trim();
  }
  function containerOf(members: readonly Parameter[], place: unknown): string {
    if (
      place !== schema &&
      types.allows(place, "array") &&
      members.every(({ name }) => name === "item")
    ) {
      return `[${members.map((each, at) => textOf(each, types.below(place, at))).join()}]`;
    }
    const entries = members.map(
      (each) => `${JSON.stringify(each.name)}:${textOf(each, types.below(place, each.name))}`,
    );
    return `{${entries.join()}}`;
  }
  return containerOf(parameters, schema);
}
