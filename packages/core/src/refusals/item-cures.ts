// What may be done about an input item and its members.
import { asText, type JsonObject, objectsIn } from "../json/values.js";
import type { Needs } from "../needs/needs.js";
import { isApiName } from "../protocol/hints.js";
import { COMPACTION_TRIGGER, isReference, itemType } from "../protocol/item-types.js";
import { foreignReasoning, keyOfReasoning, WITH_TEXT } from "../rules/history/foreign-reasoning.js";
import { historyCalls, NAMES } from "../rules/history/history-calls.js";
import { FOREIGN_IDS, historyIds } from "../rules/history/history-ids.js";
import { NAMED_OUTPUTS, orphanOutput } from "../rules/history/orphan-output.js";
import { reasoningEncrypted } from "../rules/history/reasoning-encrypted.js";
import { reasoningNulls } from "../rules/history/reasoning-nulls.js";
import { reasoningText } from "../rules/history/reasoning-text.js";
import { completeItems } from "../rules/messages/complete-items.js";
import { imageNotes } from "../rules/messages/image-notes.js";
import { outputImages } from "../rules/messages/output-images.js";
import { shortCallIds } from "../rules/messages/short-call-ids.js";
import { stringOutputs } from "../rules/messages/string-outputs.js";
import { hoistTools } from "../rules/tools/hoist-tools.js";
import { inThread, lesson, type Refused, turnOn } from "./cure.js";
import type { Place } from "./places.js";
import { LOWER_CUSTOM, LOWER_GROUPS, LOWER_SEARCH } from "./tool-cures.js";

const PLAIN_OUTPUTS = [turnOn(stringOutputs), turnOn(outputImages, stringOutputs)];

export function itemTypeCures({ name, holder }: Place): Needs[] {
  if (name === "additional_tools") return [turnOn(hoistTools)];
  if (name === COMPACTION_TRIGGER) return [lesson({ dropItems: [name] })];
  const { tool, output, isOutput } = itemType(name);
  if (tool === "custom") return [LOWER_CUSTOM];
  if (tool === "tool_search" && holder.execution === "client") return [LOWER_SEARCH];
  // An encrypted item, such as a compaction, may be the only record of earlier turns.
  const isSealed =
    name !== "reasoning" && ("encrypted_content" in holder || name.startsWith("compaction"));
  if (name === "message" || tool === "function" || isSealed || isReference(holder)) return [];
  // A call and its output go together, or the other would be left with no partner.
  const partner = isOutput ? name.replace(/_output$/, "") : output;
  return isApiName(name) ? [lesson({ dropItems: partner ? [name, partner] : [name] })] : [];
}

/** What an item says, or what ties it to another. */
export const ESSENTIAL =
  /(^|\.)(type|role|content|encrypted_content|text|refusal|image_url|file_\w+|summary|arguments|input|output|action|operation|call_id|name|approve|approval_request_id)$/;

export function itemFieldCures(place: Place, refused: Refused): Needs[] {
  const { reading } = refused;
  const { name, holder, value } = place;
  if (value === undefined && name !== "call_id") return [turnOn(completeItems)];
  const isDroppable = isApiName(name) && !ESSENTIAL.test(name);
  const drop = isDroppable ? [lesson({ dropItemFields: [name] })] : [];
  if (holder.type === "reasoning" && value === null) return [inThread(reasoningNulls)];
  if (holder.type === "reasoning" && name.startsWith("content")) {
    return [inThread(foreignReasoning, WITH_TEXT), inThread(reasoningText)];
  }
  switch (name) {
    case "id":
      return [inThread(historyIds), inThread(historyIds, FOREIGN_IDS), ...drop];
    case "call_id":
      // Another model may have written the id, in letters that this backend does not take.
      return [
        inThread(orphanOutput, NAMED_OUTPUTS),
        ...(/pattern/i.test(reading.text) ? [turnOn(shortCallIds)] : []),
      ];
    case "name":
      return [inThread(historyCalls, NAMES)];
    case "content.image_url":
      return reading.isUnsupported ? [turnOn(imageNotes)] : [];
    case "arguments":
      return [inThread(historyCalls)];
    case "namespace":
      return [LOWER_GROUPS];
    case "encrypted_content":
      return reading.isUnsupported ? [inThread(reasoningEncrypted)] : unreadable(holder, refused);
    default:
      return /^output(\.type)?$/.test(name) ? PLAIN_OUTPUTS : drop;
  }
}

/**
 * For reasoning that the backend can neither decrypt nor find. It names one item at a time, so the
 * later ones that begin alike go too, and all later ones if that was not enough. What the backend
 * writes from then on stays.
 */
export function unreadable(named: JsonObject | undefined, { request, plan }: Refused): Needs[] {
  if (named && named.type !== "reasoning") return [];
  const all = objectsIn(request.input).filter(({ type }) => type === "reasoning");
  const startOf = (item: JsonObject): unknown => asText(item.encrypted_content)?.slice(0, 4);
  const isRepeat = plan.modeOf(foreignReasoning) !== "off";
  const foreign = named
    ? all.slice(all.indexOf(named)).filter((item) => isRepeat || startOf(item) === startOf(named))
    : all.filter(startOf);
  return [inThread(foreignReasoning, ...foreign.slice(-512).map(keyOfReasoning))];
}
