// What may be done about a tool, its members and its schema.
import type { Needs } from "../needs/needs.js";
import { isApiName } from "../protocol/hints.js";
import { isNamedKind, RESERVED_GROUP } from "../protocol/identity.js";
import { describeTools } from "../rules/tools/describe-tools.js";
import { flattenNamespaces } from "../rules/tools/flatten-namespaces.js";
import { hoistFoundTools } from "../rules/tools/hoist-found-tools.js";
import { inlineRefs } from "../rules/tools/inline-refs.js";
import { legalNames } from "../rules/tools/legal-names.js";
import { lowerCustomTools } from "../rules/tools/lower-custom-tools.js";
import { lowerToolSearch } from "../rules/tools/lower-tool-search.js";
import { mergeRootUnion } from "../rules/tools/merge-root-union.js";
import { openFunctionsGroup } from "../rules/tools/open-functions-group.js";
import { plainPatterns } from "../rules/tools/plain-patterns.js";
import { schemaTypes } from "../rules/tools/schema-types.js";
import { undeferTools } from "../rules/tools/undefer-tools.js";
import { UNIONS } from "../schema/subschemas.js";
import { isClientSearch } from "../tools/declarations.js";
import { lesson, type Refused, turnOn } from "./cure.js";
import type { Place } from "./places.js";

export const LOWER_GROUPS = turnOn(flattenNamespaces, openFunctionsGroup);
export const LOWER_CUSTOM = turnOn(lowerCustomTools);
/** What a search finds, and what waits to be found, must be callable without it. */
export const LOWER_SEARCH = turnOn(lowerToolSearch, hoistFoundTools, undeferTools);

export function toolTypeCures({ name, holder }: Place): Needs[] {
  if (name === "namespace") {
    // A backend may keep the reserved group and refuse the others.
    return holder.name === RESERVED_GROUP ? [LOWER_GROUPS] : [turnOn(flattenNamespaces)];
  }
  if (name === "custom") return [LOWER_CUSTOM];
  if (isClientSearch(holder)) return [LOWER_SEARCH];
  if (name === "tool_search") return [lesson({ dropTools: [name], rules: ["undefer-tools"] })];
  // `hosted` would stand for every type.
  return name === "function" || name === "hosted" || !isApiName(name)
    ? []
    : [lesson({ dropTools: [name] })];
}

const BY_FIELD = new Map<string, Needs[]>([
  ["name", [turnOn(legalNames)]],
  ["description", [turnOn(describeTools)]],
  ["parameters", []],
  ["defer_loading", [turnOn(undeferTools)]],
]);

/** Members that only tune a tool. Any other may limit what the tool is allowed to do. */
export const TUNING: ReadonlySet<string> = new Set([
  "strict",
  "output_schema",
  "external_web_access",
  "search_content_types",
  "search_context_size",
  "user_location",
  "output_format",
]);

export function toolFieldCures(place: Place, { reading: { isUnsupported } }: Refused): Needs[] {
  const { name, holder, value } = place;
  const type = String(holder.type);
  const isDeclared = isNamedKind(type) || type === "namespace";
  const known = isDeclared || name === "defer_loading" ? BY_FIELD.get(name) : undefined;
  if (known) return known;
  // A value that is merely wrong, such as the id of a store that is gone, is the client's to mend.
  if (value === undefined || !(isUnsupported || value === null) || !isApiName(name)) return [];
  const isDroppable = TUNING.has(name) || (type === "function" && name !== "allowed_callers");
  return isDroppable
    ? [lesson({ dropToolFields: [name] })]
    : toolTypeCures({ ...place, name: type });
}

export const REFERENCES: ReadonlySet<string> = new Set(["$ref", "$defs", "definitions"]);
/** Without these a schema no longer tells the model what to send. */
export const STRUCTURE: ReadonlySet<string> = new Set([
  "type",
  "properties",
  "required",
  "items",
  "description",
]);

export function keywordCures({ name }: Place, { reading: { text } }: Refused): Needs[] {
  if (REFERENCES.has(name)) return [turnOn(inlineRefs)];
  if (STRUCTURE.has(name) || /is required|missing/.test(text) || !isApiName(name)) return [];
  const drop = lesson({ dropKeywords: [name] });
  if (name === "pattern") return [turnOn(plainPatterns), drop];
  return UNIONS.some((union) => union === name)
    ? [turnOn(mergeRootUnion), turnOn(schemaTypes), drop]
    : [drop];
}
