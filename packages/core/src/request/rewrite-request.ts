import { chainOf } from "../carry.js";
import { asList, type JsonObject, objectsIn } from "../json/values.js";
import { isReference } from "../protocol/item-types.js";
import { CHAT_RULES, HISTORY_RULES, MESSAGE_RULES, REQUEST_RULES } from "../rules/registry.js";
import {
  editingInput,
  type HistoryRule,
  type RequestContext,
  type RequestProblem,
  type RequestRule,
} from "../rules/request-rule.js";
import type { Explanation } from "../rules/rule.js";
import type { Rulebook } from "../rules/rulebook.js";
import { encodeAsChat } from "./encode-as-chat.js";
import { refusedTargets } from "./repairs.js";
import { lostRequirement } from "./requirements.js";
import { rewriteDeclarations } from "./rewrite-declarations.js";

const asRequestRule = (rule: HistoryRule): RequestRule => ({
  id: rule.id,
  summary: rule.summary,
  rewrite: editingInput((input, context) =>
    rule.repair(input, { ...context, wasRefused: refusedTargets(rule, context.repairs) }),
  ),
});

/** Each group can change which items the next one finds to be calls, outputs and messages. */
const RULES = [...REQUEST_RULES, ...HISTORY_RULES.map(asRequestRule), ...MESSAGE_RULES];

/** What is to be sent, unless there is a `problem`. */
export interface Outgoing {
  readonly request: JsonObject;
  /** `request` in the chat dialect, if the backend speaks that. */
  readonly chatRequest?: JsonObject | undefined;
  readonly problem?: RequestProblem | undefined;
}

type Context = Omit<RequestContext, "note" | "reject">;

export function rewriteRequest(
  sent: JsonObject,
  known: Omit<Context, "document" | "isPartial">,
  rulebook: Rulebook,
): Outgoing {
  const isPartial = chainOf(sent) !== undefined || refersToStoredItem(asList(sent.input));
  const context = { ...known, document: sent, isPartial };
  const rewritten = applyRules(
    RULES,
    rewriteDeclarations(sent, context, rulebook),
    context,
    rulebook,
  );
  const lost = rewritten.problem ?? lostRequirement(sent, rewritten.request);
  if (!known.backend.dialect || lost) return { ...rewritten, problem: lost };
  const { chatRequest, problem } = encodeAsChat(rewritten.request, rulebook);
  const fitted = chatRequest && applyRules(CHAT_RULES, chatRequest, context, rulebook).request;
  return { request: rewritten.request, chatRequest: fitted, problem };
}

function applyRules(
  rules: readonly RequestRule[],
  request: JsonObject,
  context: Context,
  rulebook: Rulebook,
): Outgoing {
  let current = request;
  let problem: RequestProblem | undefined;
  for (const rule of rulebook.active(rules)) {
    // A long history can show one fault hundreds of times; each wording is reported once.
    const notes = new Map<string, [Explanation, string | undefined]>();
    const note: RequestContext["note"] = (explanation, tool) => {
      notes.set(JSON.stringify([explanation, tool]), [explanation, tool]);
    };
    const reject = (found: RequestProblem): void => {
      if (rulebook.fixes(rule)) problem ??= found;
    };
    const next = rulebook.attempt(rule, () => rule.rewrite(current, { ...context, note, reject }));
    if (!next) continue;
    for (const [explanation, tool] of notes.values()) rulebook.report(rule, explanation, tool);
    if (rulebook.fixes(rule)) current = next;
  }
  return { request: current, problem };
}

function refersToStoredItem(input: readonly unknown[]): boolean {
  const items = objectsIn(input);
  if (!items.some(isReference)) return false;
  const present = new Set(items.filter((item) => !isReference(item)).map(({ id }) => id));
  return items.some((item) => isReference(item) && (!item.id || !present.has(item.id)));
}
