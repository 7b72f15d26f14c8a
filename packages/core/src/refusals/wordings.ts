// Refusals whose cure no path and no plain form would find, or would find only at a cost to the model.
import { asList, objectsIn } from "../json/values.js";
import type { Needs } from "../needs/needs.js";
import { EFFORT } from "../protocol/efforts.js";
import { reasoningPlaceholders } from "../rules/chat/reasoning-placeholders.js";
import { signaturePlaceholders } from "../rules/chat/signature-placeholders.js";
import { danglingReasoning } from "../rules/history/dangling-reasoning.js";
import { duplicateItems } from "../rules/history/duplicate-items.js";
import { foreignReasoning, UNSEALED } from "../rules/history/foreign-reasoning.js";
import { historyCalls } from "../rules/history/history-calls.js";
import { historyIds, REUSED_IDS } from "../rules/history/history-ids.js";
import { lostReasoning } from "../rules/history/lost-reasoning.js";
import { mayBeAnswered, missingOutput } from "../rules/history/missing-output.js";
import { NAMED_OUTPUTS, orphanOutput } from "../rules/history/orphan-output.js";
import { reasoningEncrypted } from "../rules/history/reasoning-encrypted.js";
import { reasoningText } from "../rules/history/reasoning-text.js";
import { adjacentOutputs } from "../rules/messages/adjacent-outputs.js";
import { alternateRoles } from "../rules/messages/alternate-roles.js";
import { imageNotes } from "../rules/messages/image-notes.js";
import { shortCallIds } from "../rules/messages/short-call-ids.js";
import { systemFirst } from "../rules/messages/system-first.js";
import { inThread, lesson, type Refused, turnOn } from "./cure.js";
import { unreadable } from "./item-cures.js";

type Wording = readonly [RegExp, readonly Needs[] | ((refused: Refused) => readonly Needs[])];

const NO_OUTPUT =
  /no (tool |function )?(output|result|response) (was )?found for|missing (tool|function)[_ ](call[_ ])?(output|result)|without `?tool_result|must be followed by (a |its |the )?(tool|function|output)|immediately (follow|after)/i;
const NO_CALL =
  /no (tool|function) call found for|must be a response to a prec\w+ message|unexpected `?tool_use_id/i;
const REUSED_CALL_ID =
  /duplicate \w+ for call_id|more than one output|`?tool_use`? ids must be unique/i;

/** Whether a refusal says that calls and outputs do not pair up. */
export const isAboutPairs = (text: string): boolean =>
  [NO_OUTPUT, NO_CALL, REUSED_CALL_ID].some((wording) => wording.test(text));

/** The first that matches counts. Its cures are in the order in which to try them. */
export const WORDINGS: readonly Wording[] = [
  [REUSED_CALL_ID, [inThread(historyIds, REUSED_IDS)]],
  [/duplicate item/i, duplicate],
  [/parse tool call arguments/i, [inThread(historyCalls)]],
  [
    NO_OUTPUT,
    ({ item, request }) => [
      inThread(missingOutput, item && mayBeAnswered(item, request) ? item.call_id : undefined),
      inThread(adjacentOutputs),
    ],
  ],
  [
    /with call_id ?(None|null)?\.?$|Invalid call_id|call_id must not be empty/m,
    [inThread(orphanOutput, NAMED_OUTPUTS)],
  ],
  [NO_CALL, [inThread(orphanOutput), inThread(adjacentOutputs)]],
  [/without its required following item/, ({ item }) => [inThread(danglingReasoning, item?.id)]],
  [/without its required 'reasoning' item/, ({ item }) => [inThread(lostReasoning, item?.id)]],

  [
    /encrypted[_ ]content is not supported/i,
    [inThread(reasoningEncrypted), lesson({ dropValues: ["include=reasoning.encrypted_content"] })],
  ],
  [
    /invalid_encrypted_content|(not|n't) (be )?decrypt|encrypted[_ ]content.{0,120}(verif|decod)/i,
    (refused) => unreadable(refused.item, refused),
  ],
  [/\bitem\b.{0,120}(not found|does not exist)/i, notStored],
  [/item\['content'\] is (not an array|empty)/, [inThread(reasoningText)]],

  [
    /system message.{0,40}(beginning|first|start)|(one|single|multiple) system message|tool roles are supported, got system/i,
    [turnOn(systemFirst)],
  ],
  [
    /roles must alternate|role 'user' after role 'tool'|successive user or assistant/i,
    [turnOn(systemFirst, alternateRoles)],
  ],
  [/call ids? .{0,120}(should|must) be .{0,40}length (of )?9/i, [turnOn(shortCallIds)]],
  [
    /image inputs? (is|are) not supported|support (image inputs?|images|vision)|unknown variant `image_url`/i,
    [turnOn(imageNotes)],
  ],
  [
    /missing .{0,3}reasoning_content|reasoning_content.{0,40}(missing|required|passed back)/i,
    [turnOn(reasoningPlaceholders)],
  ],
  [/missing .{0,3}thought_signature/i, [turnOn(signaturePlaceholders)]],
  [
    /not support thinking/i,
    [lesson({ dropFields: [EFFORT] }), lesson({ dropChatFields: ["thinking"] })],
  ],

  [
    /'tools': array too long|(too many|max\w*|limit|at most|more than|up to)\b[^.]{0,30}\b(tools|functions)\b|\b(tools|functions)\b[^.[]{0,40}\b(limit|max\w*|exceed|at most|too many)/i,
    tooManyTools,
  ],
];

/** If the request has the id only once, the other copy is in the chain on the server. */
function duplicate({ item, request }: Refused): Needs[] {
  const copies = objectsIn(request.input).filter(({ id }) => id === item?.id);
  return [inThread(duplicateItems, copies.length === 1 ? item?.id : undefined)];
}

function notStored(refused: Refused): Needs[] {
  const { item, request } = refused;
  if (!item) return [];
  if (item.type !== "reasoning") return [inThread(lostReasoning, item.id)];
  // With nothing stored, no reasoning can be found by its id alone, in any later turn either.
  const isNeverStored = request.store === false && !item.encrypted_content;
  return isNeverStored ? [inThread(foreignReasoning, UNSEALED)] : unreadable(item, refused);
}

/** The limit is the largest number in the text that the request exceeds. */
function tooManyTools({ reading, request }: Refused): Needs[] {
  const count = asList(request.tools).length;
  const numbers = reading.text.match(/(?<![\w.[-])\d+(?![\w\]-]|\.\d)/g)?.map(Number) ?? [];
  const maxTools = Math.max(0, ...numbers.filter((number) => number < count));
  return maxTools > 0 ? [lesson({ maxTools })] : [];
}
