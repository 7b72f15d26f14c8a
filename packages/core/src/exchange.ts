import { type Carry, type CarryState, readCarry } from "./carry.js";
import { asList, asObject, type JsonObject } from "./json/values.js";
import { lessonsFor } from "./lessons/learn.js";
import type { Policy } from "./policy.js";
import { GUARD_ITSELF, prepareRequest } from "./prepare.js";
import type { Backend, Switches } from "./profiles/profile.js";
import type { PromptLimits } from "./protocol/prompt-size.js";
import type { Refusal } from "./refusals/read-refusal.js";
import { GuardedReply } from "./reply/guarded-reply.js";
import type { AnswerCalls } from "./reply/injections.js";
import type { Reply } from "./reply/reply.js";
import { TextFilter } from "./reply/text-filter.js";
import { rewriteRequest } from "./request/rewrite-request.js";
import { MANDATORY_RULES, STREAM_RULES, TEXT_RULES } from "./rules/registry.js";
import type { RequestProblem } from "./rules/request-rule.js";
import type { FindCalls } from "./rules/reply-rule.js";
import type { Finding, Rule } from "./rules/rule.js";
import type { Rulebook } from "./rules/rulebook.js";
import type { Catalog } from "./tools/catalog.js";
import { keysThatRan } from "./tools/replays.js";
import { DeclarationLists, listDeclaredBy } from "./tools/declarations.js";

/** What a reply needs besides its events. */
export interface ReplyOptions {
  /** The carry of the response that is continued, or that is read again. */
  readonly carry?: Carry | undefined;
  /** Called at once for each finding. */
  readonly onFinding?: ((finding: Finding) => void) | undefined;
  /** The clock behind keepalive events, in milliseconds. Default: `Date.now`. */
  readonly now?: (() => number) | undefined;
}

/** What an exchange needs besides its request. */
export interface ExchangeOptions extends ReplyOptions {
  /**
   * The backend's answer to the last attempt, which had the `repairs` and `lessons` given here.
   * A string is the message of a 400. It brings in a repair, or with the rule `learn` a lesson.
   */
  readonly refusal?: string | Refusal | undefined;
  /** {@link Exchange.repairs} from an earlier turn, to spare the thread another refusal. */
  readonly repairs?: readonly string[] | undefined;
  /** {@link Exchange.lessons} that led to an answer from this backend and model. */
  readonly lessons?: readonly Switches[] | undefined;
  /** What this request needs beyond the profile, such as what the server says of its model. */
  readonly switches?: readonly Switches[] | undefined;
  /** {@link Reply.delivered} of the thread's responses since the last one that completed. */
  readonly delivered?: readonly string[] | undefined;
  /** The `prompt_cache_key` of the thread that this one was forked from. */
  readonly cacheKey?: string | undefined;
  /** What `cut-prompt` needs. It is called once the reply has begun. */
  readonly promptLimits?: (() => PromptLimits | undefined) | undefined;
}

/** One request and its reply. */
export interface Exchange<Request> {
  /** What to send: the very object that was given, unless a rule changed it. */
  readonly request: Request;
  /**
   * Set if the backend speaks Chat Completions. Send this to `/chat/completions` in place of
   * `request`, and decode the answer with `@callward/chat` before `reply` gets it.
   */
  readonly chatRequest?: object;
  readonly reply: Reply;
  /** What refusals have brought in: the ids of history rules, and what those are to repair. */
  readonly repairs: readonly string[];
  /** The lessons that were given, and after them the one that the refusal taught, if any. */
  readonly lessons: readonly Switches[];
  /** Set if the backend cannot serve the request, and would not say so clearly. */
  readonly problem?: RequestProblem;
}

export function openExchange(
  policy: Policy,
  sent: JsonObject,
  options: ExchangeOptions,
  earlier?: { carry: CarryState | undefined },
): Exchange<JsonObject> {
  const carry = earlier
    ? earlier.carry && { ...earlier.carry, owed: [] }
    : readCarry(options.carry);
  const fresh = asList(sent.input).flatMap((item) => listDeclaredBy(item) ?? []);
  const carried = carry?.declarations ?? [];

  const lists = [...carried, ...fresh];
  const prepared = prepareRequest(policy, sent, {
    ...options,
    carry,
    lists,
    isSilent: Boolean(earlier),
  });
  const { request, chatRequest, problem, backend, rulebook, catalog, repairs, lessons } = prepared;

  const declarations = new DeclarationLists(carried);
  rulebook.attempt(GUARD_ITSELF, () => {
    for (const list of fresh) declarations.add(list);
  });
  const toolset = { catalog, sideEffects: policy.sideEffects };
  const takesInjections = sent.type === "response.create" && asObject(sent.multi_agent)?.enabled;
  const { model, tools, tool_choice, parallel_tool_calls } = sent;
  // A later read lacks the request, so it finds calls in text only where the first read did.
  const turn = earlier ? carry?.rereading?.textTurn : asList(sent.input).length;
  const reply = new GuardedReply({
    ...toolset,
    textFilter: turn === undefined ? undefined : textFilterFor(sent, request, rulebook, turn),
    turn: turn ?? 0,
    ranBefore:
      rulebook.attempt(GUARD_ITSELF, () =>
        keysThatRan(options.delivered ?? [], sent.input, toolset),
      ) ?? new Set(),
    rules: rulebook.active(policy.itemRules).map((rule) => [
      rule,
      rulebook.attempt(rule, () =>
        rule.readRequest?.({
          ...toolset,
          request: sent,
          outgoing: request,
          carry,
          promptLimits: options.promptLimits,
        }),
      ),
    ]),
    streamRules: rulebook.active(STREAM_RULES),
    rulebook,
    declarations: declarations.all,
    declared: { model, tools, tool_choice, parallel_tool_calls },
    lessons: lessonsFor(sent, lessons),
    isRewritten: request.tools !== tools || request.tool_choice !== tool_choice || catalog.hasMoves,
    isStored: !chatRequest && (sent.store !== false || sent.background === true),
    isBackground: sent.background === true,
    answerCalls: takesInjections ? callAnswerer(backend, catalog, rulebook) : undefined,
    earlier,
    now: options.now ?? Date.now,
  });
  return {
    request,
    reply,
    repairs,
    lessons,
    ...(chatRequest && { chatRequest }),
    ...(problem && { problem }),
  };
}

function textFilterFor(
  sent: JsonObject,
  request: JsonObject,
  rulebook: Rulebook,
  turn: number,
): TextFilter | undefined {
  const [rule] = rulebook.active(TEXT_RULES);
  if (!rule) return undefined;
  const fixes = rulebook.fixes(rule);
  const find = rulebook.attempt(rule, () =>
    rule.start(request, { sent, fixes, report: rulebook.report.bind(rulebook, rule) }),
  );
  return find && new TextFilter(guarded(find, rule, rulebook), fixes, turn);
}

/** Apart, so that the closure does not keep the request alive. */
const guarded =
  (find: FindCalls, rule: Rule, rulebook: Rulebook): FindCalls =>
  (...found) =>
    rulebook.attempt(rule, () => find(...found)) ?? [];

/** Injected outputs are no history, so only the rules that undo the work of others run on them. */
function callAnswerer(backend: Backend, catalog: Catalog, rulebook: Rulebook): AnswerCalls {
  const context = { backend, catalog, cacheKey: undefined, repairs: [] };
  return (input, owed) => {
    const carry = { version: 1 as const, declarations: [], delivered: [], rejections: [], owed };
    const rules = rulebook.only(MANDATORY_RULES);
    return asList(rewriteRequest({ input }, { ...context, carry }, rules).request.input);
  };
}

export function reopenReply(policy: Policy, options: ReplyOptions): Reply {
  const carry = readCarry(options.carry);
  const { request = {}, lessons } = carry?.rereading ?? {};
  return openExchange(policy, request, { ...options, lessons }, { carry }).reply;
}
