// Takes from an attempt what its reply needs. No closure here may hold the request, which is large,
// since a reply lives as long as its stream.
import { agentOf } from "./agents/registry.js";
import { type Asked, type Attempt, GUARD_ITSELF, prepare } from "./attempt.js";
import { type Carry, type CarryState, readCarry } from "./carry.js";
import { asList, asObject } from "./json/values.js";
import { switchesOf } from "./needs/needs.js";
import { keysThatRan } from "./operations/replays.js";
import { labelOfCall } from "./protocol/calls.js";
import type { PromptLimits } from "./protocol/prompt-size.js";
import { GuardedReply } from "./reply/guarded-reply.js";
import type { AnswerCalls } from "./reply/injections.js";
import type { Reply } from "./reply/reply.js";
import type { ReplySetup } from "./reply/reply-setup.js";
import { TextFilter } from "./reply/text-filter.js";
import { applyRules } from "./request/rewrite-request.js";
import { GuardedNativeReply, type NativeReply } from "./native/native-reply.js";
import { dialectOfView } from "./native/registry.js";
import { textCalls } from "./rules/calls/text-calls.js";
import { replyForm } from "./rules/turn-rules.js";
import { STREAM_RULES } from "./rules/registry.js";
import { chainOutputs } from "./rules/request/chain-outputs.js";
import type { Finding } from "./rules/rule.js";
import type { Settings } from "./settings.js";
import { DeclarationLists, listDeclaredBy } from "./tools/declarations.js";

/** What a reply needs besides its events. */
export interface ReplyOptions {
  /** The carry of the response that is continued, or that is read again. */
  readonly carry?: Carry | undefined;
  /** Called at once for each finding. */
  readonly onFinding?: ((finding: Finding) => void) | undefined;
  /** Reads a header of the client's request, since clients differ in which events they can read. */
  readonly header?: ((name: string) => string | undefined) | undefined;
  /** The clock behind keepalive events, in milliseconds. Default: `Date.now`. */
  readonly now?: (() => number) | undefined;
}

interface Extras extends Pick<ReplyOptions, "header" | "now"> {
  readonly delivered?: readonly string[] | undefined;
  readonly promptLimits?: (() => PromptLimits | undefined) | undefined;
  /** Set for a later read of a response: with its carry, unless that was lost. */
  readonly earlier?: { readonly carry: CarryState | undefined };
}

/** Whether the backend keeps the response, so that it can be read again or continued. */
export const isStored = ({ sent }: Asked, { plan }: Attempt): boolean =>
  dialectOfView(sent)?.api.isStored(sent) ??
  (!plan.dialect.lacks.read && (sent.store !== false || sent.background === true));

export function openReply(asked: Asked, attempt: Attempt, extras: Extras): Reply {
  const { settings, sent, carry } = asked;
  const { plan, findings, catalog, request: outgoing } = attempt;
  const { earlier, header, promptLimits, delivered = [], now = Date.now } = extras;
  const toolset = { catalog, sideEffects: settings.sideEffects };
  const declarations = new DeclarationLists(carry?.declarations ?? []);
  const ranBefore = findings.attempt(GUARD_ITSELF, () => {
    for (const list of asList(sent.input).flatMap((item) => listDeclaredBy(item) ?? [])) {
      declarations.add(list);
    }
    // A Messages thread keeps its tools, which its later requests leave out.
    if (dialectOfView(sent)?.api.isStored(sent) && sent.tools) {
      declarations.add({ source: "tools", tools: asList(sent.tools) });
    }
    return keysThatRan(delivered, sent.input, toolset);
  });
  const fixing = { ...toolset, request: sent, outgoing, carry, promptLimits, fixes: true };
  const reporting = { ...fixing, fixes: false };
  const rules = plan.active(settings.itemRules).map((rule) => {
    const read = plan.fixes(rule) ? fixing : reporting;
    return [rule, findings.attempt(rule, () => rule.readRequest?.(read))] as const;
  });
  const { model, tools, tool_choice, parallel_tool_calls } = sent;
  // A later read lacks the request, so it finds calls in text only where the first read did.
  const turn = earlier ? carry?.rereading?.textTurn : asList(sent.input).length;
  const awaitsOutputs = asked.route === "websocket" && asObject(sent.multi_agent)?.enabled;
  return new GuardedReply({
    ...toolset,
    plan,
    findings,
    rules,
    client: header && agentOf(header),
    streamRules: plan.active(STREAM_RULES),
    textFilter: turn === undefined ? undefined : textFilterFor({ rules, plan, findings }, turn),
    turn: turn ?? 0,
    ranBefore: ranBefore ?? new Set(),
    declarations: declarations.all,
    declared: { model, tools, tool_choice, parallel_tool_calls },
    lessons: attempt.needs.filter(({ source }) => source === "lesson").map(switchesOf),
    isRewritten:
      outgoing.tools !== tools || outgoing.tool_choice !== tool_choice || catalog.hasMoves,
    isStored: isStored(asked, attempt),
    isBackground: sent.background === true,
    answerCalls: awaitsOutputs ? callAnswerer(attempt) : undefined,
    earlier,
    now,
  });
}

/** `undefined` if the client speaks Responses. */
export function openNativeReply(
  { settings, sent }: Asked,
  { plan, findings }: Attempt,
  reply: Reply,
): NativeReply | undefined {
  const api = dialectOfView(sent)?.api;
  if (!api) return undefined;
  const isOn = plan.modeOf(replyForm) !== "off";
  return new GuardedNativeReply({
    api,
    reply,
    request: { n: sent.n, tool_choice: sent.tool_choice },
    isStored: api.isStored(sent),
    editsText: plan.fixes(textCalls),
    isReadOnly: ![replyForm, ...settings.itemRules].some((rule) => plan.fixes(rule)),
    mends(problem, remedy) {
      if (isOn) findings.report(replyForm, { problem, remedy });
      return plan.fixes(replyForm);
    },
  });
}

/** Guards a later read. The request is rewritten again only to learn which name stands for which tool. */
export function reopenReply(
  settings: Settings,
  { onFinding, header, now, ...options }: ReplyOptions,
): Reply {
  const stored = readCarry(options.carry);
  const { request: sent = {}, lessons = [] } = stored?.rereading ?? {};
  const carry = stored && { ...stored, owed: [] };
  const asked = { settings, sent, route: "create" as const, carry, cacheKey: undefined };
  const attempt = prepare(
    asked,
    lessons.map((lesson) => ({ ...lesson, source: "lesson" })),
  );
  attempt.findings.publish(() => {});
  if (onFinding) attempt.findings.publish(onFinding);
  return openReply(asked, attempt, { header, now, earlier: { carry: stored } });
}

function textFilterFor(
  { rules, plan, findings }: Pick<ReplySetup, "rules" | "plan" | "findings">,
  turn: number,
): TextFilter | undefined {
  const [rule, read] = rules.find(([each, its]) => "findCalls" in each && its) ?? [];
  if (!rule) return undefined;
  return new TextFilter(
    (message, output) => {
      const found = findings.attempt(rule, () => rule.findCalls?.(message, output, read));
      if (found) findings.report(rule, found, labelOfCall(found.items?.[0] ?? {}));
      return found?.items ?? [];
    },
    plan.fixes(rule),
    turn,
  );
}

/** Injected outputs are no history, so only `chain-outputs` runs on them. */
function callAnswerer({ plan, catalog, findings }: Attempt): AnswerCalls {
  return (input, owed) => {
    const document = { input };
    const carry = { version: 1 as const, declarations: [], delivered: [], rejections: [], owed };
    const context = { plan, catalog, carry, document, cacheKey: undefined, isPartial: true };
    return asList(applyRules([chainOutputs], document, context, findings).request.input);
  };
}
