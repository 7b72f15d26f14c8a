// Calls in the history and `tool_choice` name tools, so they follow what became of those.
import { patch } from "../json/lossless.js";
import { asText, editObjects, isObject, type JsonObject } from "../json/values.js";
import { payloadText } from "../tools/calls.js";
import type { Catalog } from "../tools/catalog.js";
import type { Declared } from "../tools/declarations.js";
import { identityOfCall, isNamedKind, type ToolIdentity } from "../tools/identity.js";
import { identityOf, type ToolRewriter } from "./tool-rewriter.js";

export function followCall(
  call: JsonObject,
  rewriter: ToolRewriter,
  catalog: Catalog,
  document: unknown,
): JsonObject {
  const sent = identityOfCall(call);
  const bare = catalog.behindSelfNamespace(sent);
  const namespace = bare ? undefined : call.namespace;
  const after = rewriter.mention(standIn(sent, namespace, call.execution));
  if (!after) return call;

  const { kind, name } = identityOf(after);
  const keepsNamespace = bare ? catalog.expectsSelfNamespace(bare) : after.group || !namespace;
  const address = { name, namespace: keepsNamespace ? call.namespace : undefined };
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
    const kind = asText(reference.type) ?? "";
    const named = identityOfCall({ ...reference, type: `${kind}_call` });
    const declared =
      catalog.find(named) ??
      catalog.candidatesFor(named).find((tool, _, all) => all.length === 1 && tool.kind === kind);
    const after = rewriter.mention(declared ?? standIn(named, reference.namespace));
    if (!after) return undefined;
    const { kind: type, name } = identityOf(after);
    if (!isNamedKind(type)) return reference;
    return patch(reference, { type, name, namespace: after.group && reference.namespace });
  }

  if (choice.type !== "allowed_tools" || !Array.isArray(choice.tools)) return follow(choice);
  const tools = editObjects(choice.tools, (reference) => follow(reference) ?? []);
  // With none of the allowed tools left, any other would be one that the client ruled out.
  return tools.length > 0 || tools === choice.tools ? patch(choice, { tools }) : "none";
}

/** The least declaration from which the rules can tell what a tool is called upstream. */
const standIn = (
  { kind, name }: ToolIdentity,
  namespace: unknown,
  execution?: unknown,
): Declared => ({
  declaration: { type: kind, name, execution },
  group: asText(namespace) ? { type: "namespace", name: namespace } : undefined,
  source: "tools",
});
