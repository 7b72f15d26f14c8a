// Calls in the history and `tool_choice` name tools, so they are rewritten to match them.
import { patch } from "../json/lossless.js";
import { asText, editObjects, isObject, type JsonObject } from "../json/values.js";
import { payloadText } from "../protocol/calls.js";
import {
  identityIn,
  identityOfCall,
  isNamedKind,
  type ToolIdentity,
} from "../protocol/identity.js";
import type { Catalog } from "../tools/catalog.js";
import { type Declared, identityOf } from "../tools/declarations.js";
import { isReaddressed, type ToolRewriter } from "./tool-rewriter.js";

export function followCall(
  call: JsonObject,
  rewriter: ToolRewriter,
  catalog: Catalog,
  document: unknown,
): JsonObject {
  const sent = identityOfCall(call);
  // A call with its own name as namespace is to an ungrouped tool, so there is nothing to flatten.
  const bare = catalog.behindSelfNamespace(sent);
  const before = stubDeclaration(sent, bare ? undefined : call.namespace, call.execution);
  const after = rewriter.mention(before);
  if (!after) return call;
  const losesNamespace = bare
    ? !catalog.expectsSelfNamespace(bare) && rewriter.removesNamespaceOf(bare.name)
    : before.group !== undefined && after.group === undefined;
  if (!losesNamespace && !isReaddressed(before, after)) return call;

  const { kind, name } = identityOf(after);
  const address = { name, namespace: losesNamespace ? undefined : call.namespace };
  if (kind === sent.kind) return isNamedKind(kind) ? patch(call, address) : call;
  const payload = payloadText(call, document);
  return patch(call, {
    ...address,
    type: "function_call",
    // The id's prefix names the old kind.
    id: asText(call.id)?.startsWith("fc") ? call.id : undefined,
    arguments: sent.kind === "custom" ? JSON.stringify({ input: payload }) : payload,
    input: undefined,
    execution: undefined,
  });
}

/** Gives `undefined` if the choice can no longer be met, which leaves it to the model. */
export function followChoice(choice: unknown, rewriter: ToolRewriter, catalog: Catalog): unknown {
  if (!isObject(choice)) return choice;

  function follow(reference: JsonObject): JsonObject | undefined {
    const named = identityIn(reference, asText(reference.type) ?? "");
    const before = declarationFor(named, catalog) ?? stubDeclaration(named, reference.namespace);
    const after = rewriter.mention(before);
    if (!after) return undefined;
    const { kind: type, name } = identityOf(after);
    if (!isNamedKind(type) || !isReaddressed(before, after)) return reference;
    return patch(reference, { type, name, namespace: after.group && reference.namespace });
  }

  if (choice.type !== "allowed_tools" || !Array.isArray(choice.tools)) return follow(choice);
  const tools = editObjects(choice.tools, (reference) => follow(reference) ?? []);
  // With none of the allowed tools left, any other would be one that the client ruled out.
  return tools.length > 0 || tools === choice.tools ? patch(choice, { tools }) : "none";
}

/** A `tool_choice` may name a group's member without its namespace. */
function declarationFor(named: ToolIdentity, catalog: Catalog): Declared | undefined {
  const exact = catalog.find(named);
  if (exact) return exact;
  const [only, ...others] = catalog.candidatesFor(named);
  return only?.kind === named.kind && others.length === 0 ? only : undefined;
}

/** A stand-in declaration with just enough for the rules to work out the upstream name. */
const stubDeclaration = (
  { kind, name }: ToolIdentity,
  namespace: unknown,
  execution?: unknown,
): Declared => ({
  declaration: { type: kind, name, execution },
  group: asText(namespace) ? { type: "namespace", name: namespace } : undefined,
  source: "tools",
});
