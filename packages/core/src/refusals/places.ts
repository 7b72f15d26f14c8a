// Every part of a request that a refusal can point at, with its path and the words that name it.
import { asList, asObject, asText, isObject, type JsonObject, objectsIn } from "../json/values.js";
import { roleOf } from "../protocol/messages.js";
import { listDeclaredBy } from "../tools/declarations.js";
import { editSubschemas } from "../schema/subschemas.js";

export type Kind =
  "field" | "toolType" | "itemType" | "role" | "keyword" | "toolField" | "itemField" | "bodyField";

export interface Place {
  readonly kind: Kind;
  /** With dots, such as `tools.2.type`. A keyword has the path of its function's schema. */
  readonly path: string;
  /** The type, role or keyword, or the dotted path of a field within `holder`. */
  readonly name: string;
  /** The request, tool or item. */
  readonly holder: JsonObject;
  /** What a field holds. For the entry of a list, that entry. */
  readonly value?: unknown;
  /** Other words for it. */
  readonly aliases?: readonly unknown[];
}

/** Fields whose members the API defines. Those of `metadata` are the client's own. */
export const NESTED: ReadonlySet<string> = new Set(["reasoning", "text", "stream_options"]);

export function* placesIn(request: JsonObject): Generator<Place> {
  yield* fieldsIn(request, request, "");
  for (const [at, value] of asList(request.include).entries()) {
    yield {
      kind: "field",
      path: `include.${at}`,
      name: "include",
      holder: request,
      value,
      aliases: [value],
    };
  }
  yield* toolsIn(request.tools, "tools");
  for (const [at, item] of asList(request.input).entries()) {
    if (isObject(item)) yield* placesInItem(item, `input.${at}`);
  }
}

function* fieldsIn(object: JsonObject, holder: JsonObject, prefix: string): Generator<Place> {
  for (const [key, value] of Object.entries(object)) {
    const name = prefix + key;
    // Chat Completions, behind a gateway, spells `reasoning.effort` as `reasoning_effort`.
    const aliases = prefix ? [key, name.replace(".", "_"), value] : [];
    yield { kind: "field", path: name, name, holder, value, aliases };
    if (NESTED.has(name) && isObject(value)) yield* fieldsIn(value, holder, `${name}.`);
  }
}

function* toolsIn(tools: unknown, prefix: string): Generator<Place> {
  for (const [at, holder] of asList(tools).entries()) {
    if (!isObject(holder)) continue;
    const path = `${prefix}.${at}`;
    yield { kind: "toolType", path: `${path}.type`, name: asText(holder.type) ?? "", holder };
    // A member may be refused for being absent.
    for (const name of new Set([...Object.keys(holder), "description", "parameters"])) {
      if (name === "type" || name === "tools") continue;
      yield { kind: "toolField", path: `${path}.${name}`, name, holder, value: holder[name] };
    }
    for (const [name, aliases] of keywordsIn(asObject(holder.parameters) ?? {})) {
      yield { kind: "keyword", path: `${path}.parameters`, name, holder, aliases };
    }
    yield* toolsIn(holder.tools, `${path}.tools`);
  }
}

/** A `format` is also named by its value. */
function keywordsIn(root: JsonObject): Map<string, unknown[]> {
  const found = new Map<string, unknown[]>();
  function visit(schema: JsonObject): JsonObject {
    for (const keyword of Object.keys(schema)) found.set(keyword, found.get(keyword) ?? []);
    found.get("format")?.push(schema.format);
    return editSubschemas(schema, visit);
  }
  visit(root);
  return found;
}

function* placesInItem(holder: JsonObject, path: string): Generator<Place> {
  yield { kind: "itemType", path: `${path}.type`, name: asText(holder.type) ?? "message", holder };
  const role = roleOf(holder);
  if (role === "system" || role === "developer") {
    yield { kind: "role", path: `${path}.role`, name: role, holder };
  }
  if (listDeclaredBy(holder)) yield* toolsIn(holder.tools, `${path}.tools`);
  for (const name of new Set([...Object.keys(holder), "call_id", "id", "status"])) {
    if (name === "type" || name === "role" || name === "tools") continue;
    const value = holder[name];
    yield { kind: "itemField", path: `${path}.${name}`, name, holder, value };
    for (const [at, part] of objectsIn(value).entries()) {
      for (const [key, inner] of Object.entries(part)) {
        yield {
          kind: "itemField",
          path: `${path}.${name}.${at}.${key}`,
          name: `${name}.${key}`,
          holder,
          value: inner,
          aliases: [key],
        };
      }
    }
  }
}
