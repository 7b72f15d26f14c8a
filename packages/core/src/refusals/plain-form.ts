// The plainest form of a request, as the cures that lead to it. Most change nothing in a given request.
import type { Needs, Switches } from "../needs/needs.js";
import { DEFAULT_VALUES, HINTS, isApiName } from "../protocol/hints.js";
import { isNamedKind } from "../protocol/identity.js";
import { emptyMembers } from "../rules/chat/empty-members.js";
import { reasoningNulls } from "../rules/history/reasoning-nulls.js";
import { adjacentOutputs } from "../rules/messages/adjacent-outputs.js";
import { alternateRoles } from "../rules/messages/alternate-roles.js";
import { imageNotes } from "../rules/messages/image-notes.js";
import { outputImages } from "../rules/messages/output-images.js";
import { plainMessages } from "../rules/messages/plain-messages.js";
import { shortCallIds } from "../rules/messages/short-call-ids.js";
import { stringOutputs } from "../rules/messages/string-outputs.js";
import { systemFirst } from "../rules/messages/system-first.js";
import { GENERAL_HISTORY_RULES } from "../rules/registry.js";
import { entryFor } from "../rules/request/drop-values.js";
import { loneToolChoice } from "../rules/request/lone-tool-choice.js";
import { arrayItems } from "../rules/tools/array-items.js";
import { describeTools } from "../rules/tools/describe-tools.js";
import { hoistTools } from "../rules/tools/hoist-tools.js";
import { inlineRefs } from "../rules/tools/inline-refs.js";
import { legalNames } from "../rules/tools/legal-names.js";
import { mergeRootUnion } from "../rules/tools/merge-root-union.js";
import { objectSchema } from "../rules/tools/object-schema.js";
import { plainPatterns } from "../rules/tools/plain-patterns.js";
import { plainSchemas } from "../rules/tools/plain-schemas.js";
import { schemaProperties } from "../rules/tools/schema-properties.js";
import { schemaTypes } from "../rules/tools/schema-types.js";
import { undeferTools } from "../rules/tools/undefer-tools.js";
import { uncompress } from "../rules/turn-rules.js";
import { UNIONS } from "../schema/subschemas.js";
import { lesson, turnOn } from "./cure.js";
import { ESSENTIAL, itemTypeCures } from "./item-cures.js";
import type { Place } from "./places.js";
import { REFERENCES, STRUCTURE, toolTypeCures, TUNING } from "./tool-cures.js";

/** What a cure is about. Those for `content` take something from what the model reads. */
export type Area =
  "body" | "tools" | "schema" | "keywords" | "items" | "messages" | "hints" | "content";

/** The cures that no single place stands for. */
const GENERAL: Readonly<Record<Area, readonly Needs[]>> = {
  body: [turnOn(uncompress)],
  tools: [turnOn(hoistTools), turnOn(legalNames), turnOn(describeTools), turnOn(undeferTools)],
  schema: [
    inlineRefs,
    mergeRootUnion,
    plainSchemas,
    objectSchema,
    schemaProperties,
    arrayItems,
    schemaTypes,
  ].map((rule) => turnOn(rule)),
  keywords: [turnOn(plainPatterns)],
  items: [turnOn(...GENERAL_HISTORY_RULES), turnOn(reasoningNulls)],
  messages: [
    turnOn(adjacentOutputs),
    turnOn(systemFirst),
    turnOn(outputImages),
    turnOn(stringOutputs),
    turnOn(plainMessages),
    turnOn(emptyMembers),
  ],
  hints: [turnOn(loneToolChoice)],
  content: [turnOn(alternateRoles), turnOn(shortCallIds), turnOn(imageNotes)],
};

/** Without one of these, a schema allows far more than the tool takes. */
const NARROWING = new Set(["enum", "const", "additionalProperties", ...UNIONS]);

const PLAIN_ITEMS = new Set<unknown>([
  undefined,
  "message",
  "function_call",
  "function_call_output",
]);

/** The cures for these areas, in their order. A place may be anywhere in the request. */
export function plainForm(areas: readonly Area[], places: readonly Place[]): Needs[] {
  const found = places.flatMap((place) => plainest(place) ?? []);
  const cures = areas.flatMap((area) => [
    ...found.flatMap((each) => (each.area === area ? each.cures : [])),
    ...GENERAL[area],
  ]);
  return [...new Map(cures.map((cure) => [JSON.stringify(cure), cure])).values()];
}

function plainest(place: Place): { area: Area; cures: readonly Needs[] } | undefined {
  const { kind, name, value, holder } = place;
  const drop = (area: Area, list: keyof Switches, entry = name): ReturnType<typeof plainest> => ({
    area,
    cures: [lesson({ [list]: [entry] })],
  });
  if (!isApiName(name)) return undefined;
  switch (kind) {
    case "field": {
      if (HINTS.has(name)) return drop("hints", "dropFields");
      const entry = typeof value === "object" ? "" : entryFor(name, value);
      return DEFAULT_VALUES.has(entry) ? drop("hints", "dropValues", entry) : undefined;
    }
    case "toolType":
      return { area: "tools", cures: toolTypeCures(place) };
    case "toolField":
      return TUNING.has(name) && isNamedKind(holder.type)
        ? drop("tools", "dropToolFields")
        : undefined;
    case "keyword":
      if (STRUCTURE.has(name) || REFERENCES.has(name)) return undefined;
      return drop(NARROWING.has(name) ? "content" : "keywords", "dropKeywords");
    case "itemType":
      return { area: name === "reasoning" ? "content" : "items", cures: itemTypeCures(place) };
    case "itemField":
      if (value === undefined || ESSENTIAL.test(name) || name === "namespace") return undefined;
      // Reasoning is tied to the next item by that item's id.
      return PLAIN_ITEMS.has(holder.type)
        ? drop(name === "id" ? "content" : "items", "dropItemFields")
        : undefined;
    case "bodyField":
      return name.startsWith("max_")
        ? undefined
        : drop(name.includes(".") ? "content" : "hints", "dropChatFields");
    case "role":
      return undefined;
  }
}
