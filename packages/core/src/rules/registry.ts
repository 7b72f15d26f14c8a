// Every built-in rule, in the order in which it runs.
import { brokenCall } from "./calls/broken-call.js";
import { callArguments } from "./calls/call-arguments.js";
import { callId } from "./calls/call-id.js";
import { callName } from "./calls/call-name.js";
import { callNumbers } from "./calls/call-numbers.js";
import { callShape } from "./calls/call-shape.js";
import { callSyntax } from "./calls/call-syntax.js";
import { cutCall } from "./calls/cut-call.js";
import { cutPrompt } from "./calls/cut-prompt.js";
import { dedupe } from "./calls/dedupe.js";
import { emptyReply } from "./calls/empty-reply.js";
import { loopStop } from "./calls/loop-stop.js";
import { oneCall } from "./calls/one-call.js";
import { openParallel } from "./calls/open-parallel.js";
import { patchCommand } from "./calls/patch-command.js";
import { patchScript } from "./calls/patch-script.js";
import { patchText } from "./calls/patch-text.js";
import { repeatedCall } from "./calls/repeated-call.js";
import { restoreCall } from "./calls/restore-call.js";
import { selfNamespace } from "./calls/self-namespace.js";
import { strictCall } from "./calls/strict-call.js";
import { textCalls } from "./calls/text-calls.js";
import { unreadPrompt } from "./calls/unread-prompt.js";
import { cacheMarks } from "./chat/cache-marks.js";
import { dropChatFields } from "./chat/drop-chat-fields.js";
import { emptyMembers } from "./chat/empty-members.js";
import { maxCompletionTokens } from "./chat/max-completion-tokens.js";
import { maxTokens } from "./chat/max-tokens.js";
import { reasoningPlaceholders } from "./chat/reasoning-placeholders.js";
import { signaturePlaceholders } from "./chat/signature-placeholders.js";
import { danglingReasoning } from "./history/dangling-reasoning.js";
import { duplicateItems } from "./history/duplicate-items.js";
import { foreignReasoning } from "./history/foreign-reasoning.js";
import { historyCalls } from "./history/history-calls.js";
import { historyIds } from "./history/history-ids.js";
import { lostReasoning } from "./history/lost-reasoning.js";
import { missingOutput } from "./history/missing-output.js";
import { orphanOutput } from "./history/orphan-output.js";
import { outputKind } from "./history/output-kind.js";
import { reasoningEncrypted } from "./history/reasoning-encrypted.js";
import { reasoningNulls } from "./history/reasoning-nulls.js";
import { reasoningText } from "./history/reasoning-text.js";
import { adjacentOutputs } from "./messages/adjacent-outputs.js";
import { alternateRoles } from "./messages/alternate-roles.js";
import { completeItems } from "./messages/complete-items.js";
import { dropRoles } from "./messages/drop-roles.js";
import { imageNotes } from "./messages/image-notes.js";
import { outputImages } from "./messages/output-images.js";
import { plainMessages } from "./messages/plain-messages.js";
import { shortCallIds } from "./messages/short-call-ids.js";
import { stringOutputs } from "./messages/string-outputs.js";
import { systemFirst } from "./messages/system-first.js";
import type { ItemRule, StreamRule } from "./reply-rule.js";
import type { RequestRule, ToolRule } from "./request-rule.js";
import { chainOutputs } from "./request/chain-outputs.js";
import { chatReasoning } from "./request/chat-reasoning.js";
import { dropFields } from "./request/drop-fields.js";
import { dropItemFields } from "./request/drop-item-fields.js";
import { dropItems } from "./request/drop-items.js";
import { dropValues } from "./request/drop-values.js";
import { forkCacheKey } from "./request/fork-cache-key.js";
import { loneToolChoice } from "./request/lone-tool-choice.js";
import { loopNote } from "./request/loop-note.js";
import { maxTools } from "./request/max-tools.js";
import { noChains } from "./request/no-chains.js";
import { noThreads } from "./request/no-threads.js";
import { repeatedRole } from "./chat/repeated-role.js";
import { plainItems } from "./request/plain-items.js";
import { setFields } from "./request/set-fields.js";
import { summarize } from "./request/summarize.js";
import type { Rule } from "./rule.js";
import { callLabels } from "./stream/call-labels.js";
import { contextOverflow } from "./stream/context-overflow.js";
import { errorForm } from "./stream/error-form.js";
import { eventType } from "./stream/event-type.js";
import { failureReason } from "./stream/failure-reason.js";
import { foreignEvents } from "./stream/foreign-events.js";
import { itemIds } from "./stream/item-ids.js";
import { missingEvents } from "./stream/missing-events.js";
import { outputIndex } from "./stream/output-index.js";
import { requiredMembers } from "./stream/required-members.js";
import { terminalCallId } from "./stream/terminal-call-id.js";
import { terminalEvent } from "./stream/terminal-event.js";
import { terminalOutput } from "./stream/terminal-output.js";
import { usageCounters } from "./stream/usage-counters.js";
import { arrayItems } from "./tools/array-items.js";
import { describeTools } from "./tools/describe-tools.js";
import { dropKeywords } from "./tools/drop-keywords.js";
import { dropToolFields } from "./tools/drop-tool-fields.js";
import { dropTools } from "./tools/drop-tools.js";
import { flattenNamespaces } from "./tools/flatten-namespaces.js";
import { hoistFoundTools } from "./tools/hoist-found-tools.js";
import { hoistTools } from "./tools/hoist-tools.js";
import { inlineRefs } from "./tools/inline-refs.js";
import { legalNames } from "./tools/legal-names.js";
import { lowerCustomTools } from "./tools/lower-custom-tools.js";
import { lowerToolSearch } from "./tools/lower-tool-search.js";
import { mergeRootUnion } from "./tools/merge-root-union.js";
import { objectSchema } from "./tools/object-schema.js";
import { openFunctionsGroup } from "./tools/open-functions-group.js";
import { plainPatterns } from "./tools/plain-patterns.js";
import { plainSchemas } from "./tools/plain-schemas.js";
import { schemaProperties } from "./tools/schema-properties.js";
import { schemaTypes } from "./tools/schema-types.js";
import { undeferTools } from "./tools/undefer-tools.js";
import { cacheBreak, chatDialect, learn, replyForm, uncompress } from "./turn-rules.js";

export const TOOL_RULES: readonly ToolRule[] = [
  undeferTools,
  lowerToolSearch,
  lowerCustomTools,
  flattenNamespaces,
  openFunctionsGroup,
  legalNames,
  dropTools,
  dropToolFields,
  inlineRefs,
  mergeRootUnion,
  plainSchemas,
  objectSchema,
  schemaProperties,
  schemaTypes,
  arrayItems,
  plainPatterns,
  dropKeywords,
  describeTools,
  hoistTools,
  hoistFoundTools,
];

export const HISTORY_RULES: readonly RequestRule[] = [
  foreignReasoning,
  duplicateItems,
  historyIds,
  historyCalls,
  orphanOutput,
  outputKind,
  missingOutput,
  danglingReasoning,
  lostReasoning,
  reasoningNulls,
  reasoningText,
  reasoningEncrypted,
];

export const REQUEST_RULES: readonly RequestRule[] = [
  noChains,
  noThreads,
  chainOutputs,
  loopNote,
  chatReasoning,
  summarize,
  plainItems,
  dropItems,
  dropItemFields,
  dropFields,
  dropValues,
  maxTools,
  loneToolChoice,
  forkCacheKey,
];

/** These fit the messages to what a chat template takes. */
export const MESSAGE_RULES: readonly RequestRule[] = [
  adjacentOutputs,
  imageNotes,
  outputImages,
  stringOutputs,
  systemFirst,
  dropRoles,
  alternateRoles,
  shortCallIds,
  plainMessages,
  completeItems,
];

/** These work on the body that the backend gets, if it is in one of their `dialects`. */
export const DIALECT_RULES: readonly RequestRule[] = [
  repeatedRole,
  maxCompletionTokens,
  maxTokens,
  emptyMembers,
  reasoningPlaceholders,
  signaturePlaceholders,
  cacheMarks,
  setFields,
  dropChatFields,
];

export const STREAM_RULES: readonly StreamRule[] = [
  eventType,
  foreignEvents,
  missingEvents,
  callLabels,
  itemIds,
  outputIndex,
  terminalCallId,
  terminalOutput,
  terminalEvent,
  usageCounters,
  requiredMembers,
  errorForm,
  contextOverflow,
  failureReason,
];

/** A user's rules come after the repairs and before `dedupe`, so that `dedupe` sees the calls that they add. */
export const itemRulesWith = (custom: readonly ItemRule[]): readonly ItemRule[] => [
  textCalls,
  cutPrompt,
  unreadPrompt,
  cutCall,
  callSyntax,
  restoreCall,
  selfNamespace,
  patchScript,
  patchCommand,
  callName,
  callArguments,
  openParallel,
  callShape,
  callNumbers,
  patchText,
  strictCall,
  brokenCall,
  ...custom,
  dedupe,
  oneCall,
  repeatedCall,
  callId,
  loopStop,
  emptyReply,
];

/** One damaged history seldom has just one fault, so a refusal of any history rule turns these on. */
export const GENERAL_HISTORY_RULES: readonly Rule[] = HISTORY_RULES.slice(
  HISTORY_RULES.indexOf(duplicateItems),
  HISTORY_RULES.indexOf(danglingReasoning) + 1,
);

/** The rules that are on whatever the backend. */
export const DEFAULT_RULES: readonly Rule[] = [
  ...itemRulesWith([]).filter(
    (rule) => ![textCalls, cutPrompt, cutCall, emptyReply].includes(rule),
  ),
  chainOutputs,
  repeatedRole,
  chatReasoning,
  summarize,
  loopNote,
  forkCacheKey,
  ...STREAM_RULES.filter((rule) => rule !== errorForm),
  replyForm,
  cacheBreak,
  learn,
];

export const BUILT_IN_RULES: readonly Rule[] = [
  ...new Set([
    ...DEFAULT_RULES,
    ...TOOL_RULES,
    ...REQUEST_RULES,
    ...HISTORY_RULES,
    ...MESSAGE_RULES,
    ...DIALECT_RULES,
    ...itemRulesWith([]),
    ...STREAM_RULES,
    chatDialect,
    uncompress,
  ]),
];

/** These undo what other rules did, so a turn would break without them. */
export const MANDATORY_RULES: readonly Rule[] = [restoreCall, chainOutputs];
