// The attempts of one turn. The caller sends each, and says whether the backend refused or accepted it.
import { type Asked, type Attempt, prepare } from "./attempt.js";
import { type Carry, readCarry } from "./carry.js";
import type { Decoder } from "./dialects/dialect.js";
import type { Findings } from "./findings.js";
import { isObject } from "./json/values.js";
import type { RuleId } from "./names.js";
import type { Needs } from "./needs/needs.js";
import { isStored, openReply, type ReplyOptions } from "./open-reply.js";
import type { Plan } from "./plan.js";
import type { RequestProblem } from "./problem.js";
import type { PromptLimits } from "./protocol/prompt-size.js";
import { curesFor } from "./refusals/cures-for.js";
import { explainLesson } from "./refusals/explain.js";
import { isMissingRoute } from "./refusals/missing-route.js";
import type { Refusal } from "./refusals/read-refusal.js";
import type { Reply } from "./reply/reply.js";
import type { Explanation, Finding, RuleMode } from "./rules/rule.js";
import { chatDialect, learn } from "./rules/turn-rules.js";
import type { Settings } from "./settings.js";

/** The first attempt and eight resends, since a backend names one fault at a time. */
const MAX_ATTEMPTS = 9;

/** What a turn needs besides its request. */
export interface TurnOptions extends ReplyOptions {
  /** What the backend needs beyond its profile: the server's own word, and what turns have `learned`. */
  readonly needs?: readonly Needs[] | undefined;
  /** `input` for a request that makes no response: a compaction or a token count. Default: `create`. */
  readonly route?: "create" | "input" | undefined;
  /** {@link Reply.delivered} of the thread's responses since the last one that completed. */
  readonly delivered?: readonly string[] | undefined;
  /** The `prompt_cache_key` of the thread that this one was forked from. */
  readonly cacheKey?: string | undefined;
  /** What `cut-prompt` needs. It is called once the reply has begun. */
  readonly promptLimits?: (() => PromptLimits | undefined) | undefined;
}

/** What to send in one attempt. */
export interface Outgoing {
  /** Where to send it, under the base URL: `/responses`, or that of the backend's dialect. */
  readonly path: string;
  /** The JSON text, or `undefined` if the client's own bytes will do. */
  readonly body: string | undefined;
}

/** One request of a client, over all the attempts that it takes. Each member is that of the current attempt. */
export interface Turn<Request> {
  /** The request with the rules applied: the very object that was given, unless a rule changed it. */
  readonly request: Request;
  /** The same as text, in the backend's dialect. */
  readonly outgoing: Outgoing;
  /** Set if the backend cannot serve the request. Answer with it, and send nothing. */
  readonly problem: RequestProblem | undefined;
  /** Guards the backend's answer. */
  readonly reply: Reply;
  /** Set if the answer comes in another dialect. Give `reply` the events that this gives. */
  readonly decoder: Decoder | undefined;
  /** Whether the backend keeps the response, so that a later request can continue it. */
  readonly isStored: boolean;
  /** Every finding of the turn so far. */
  readonly findings: readonly Finding[];
  /** The cures that led to an accepted request. Give them to later turns as `needs`. */
  readonly learned: readonly Needs[];
  /**
   * Takes the backend's refusal, and tells whether there is a new attempt to send.
   *
   * @param carry Takes the place of the one that was given, if that was lost or stale.
   */
  refused(refusal: Refusal, carry?: Carry): boolean;
  /** Call once the backend has accepted the request. The turn fills `learned`, and lets go of the request. */
  accepted(): void;
  modeOf(id: RuleId): RuleMode;
  /** Adds a finding of a rule that the caller runs, such as `cache-break`. */
  report(id: RuleId, explanation: Explanation, tool?: string): void;
}

/** What a turn holds until the backend has accepted its request. */
interface Pending {
  asked: Asked;
  attempt: Attempt;
  readonly cures: Needs[];
  /** Why a lesson was set aside for this request. */
  readonly conflict: RequestProblem | undefined;
}

export class GuardedTurn implements Turn<unknown> {
  request: unknown;
  problem: RequestProblem | undefined;
  reply!: Reply;
  decoder: Decoder | undefined;
  isStored = false;
  readonly findings: Finding[] = [];
  learned: readonly Needs[] = [];
  readonly #settings: Settings;
  readonly #options: TurnOptions;
  #pending: Pending | undefined;
  #plan!: Plan;
  #findings!: Findings;

  constructor(settings: Settings, request: unknown, options: TurnOptions) {
    const sent = isObject(request) ? request : {};
    const route = sent.type === "response.create" ? "websocket" : (options.route ?? "create");
    const asked: Asked = {
      settings,
      sent,
      route,
      carry: readCarry(options.carry),
      cacheKey: options.cacheKey,
    };
    const needs = options.needs ?? [];
    const first = prepare(asked, needs);
    const attempt = first.problem ? withoutHarmfulLessons(asked, first) : first;
    this.#settings = settings;
    this.#options = options;
    this.#pending = { asked, attempt, cures: [], conflict: first.problem };
    this.#begin(this.#pending);
    if (sent !== request) this.request = request;
  }

  get outgoing(): Outgoing {
    const { asked, attempt } = this.#pending ?? {};
    return {
      path: this.#plan.dialect.path,
      body: attempt?.body === asked?.sent ? undefined : attempt?.text(),
    };
  }

  refused(refusal: Refusal, carry?: Carry): boolean {
    const pending = this.#pending;
    if (!pending || pending.cures.length + 1 >= MAX_ATTEMPTS) return false;
    const { attempt: last } = pending;
    if (carry) pending.asked = { ...pending.asked, carry: readCarry(carry) };
    const cures = last.findings.attempt(learn, () => curesFor(refusal, last, last.plan)) ?? [];
    // A recovered carry may be all that the request lacked.
    for (const cure of carry ? [{ source: "thread" as const }, ...cures] : cures) {
      if (cure.source === "lesson" && !last.plan.fixes(learn)) {
        if (last.plan.modeOf(learn) === "report") last.findings.report(learn, explainLesson(cure));
        continue;
      }
      const attempt = prepare(pending.asked, [...last.needs, cure], last);
      if (attempt.problem) continue;
      if (attempt.text() === last.text()) {
        // A rule in `report` mode changes nothing, and still says what it found.
        if (cure.source === "thread") this.#publish(attempt);
        continue;
      }
      pending.cures.push(cure);
      pending.attempt = attempt;
      this.#begin(pending);
      return true;
    }
    // A bare 404 would not tell the user why the backend's other route cannot serve this request.
    if (isMissingRoute(refusal, pending.asked.sent.model)) this.problem = pending.conflict;
    return false;
  }

  accepted(): void {
    this.learned = this.#pending?.cures ?? this.learned;
    this.#pending = this.request = undefined;
    for (const needs of this.learned) {
      if (needs.source === "lesson") this.#findings.report(learn, explainLesson(needs));
    }
  }

  modeOf(id: RuleId): RuleMode {
    const rule = this.#settings.rules.get(id);
    return rule ? this.#plan.modeOf(rule) : "off";
  }

  report(id: RuleId, explanation: Explanation, tool?: string): void {
    const rule = this.#settings.rules.get(id);
    if (rule) this.#findings.report(rule, explanation, tool);
  }

  #begin({ asked, attempt }: Pending): void {
    this.request = attempt.request;
    this.problem = attempt.problem;
    this.isStored = isStored(asked, attempt);
    this.#plan = attempt.plan;
    this.#publish(attempt);
    this.reply = openReply(asked, attempt, this.#options);
    this.decoder = attempt.plan.dialect.decoder?.(asked.sent, this.#reportLoss);
  }

  #publish({ findings }: Attempt): void {
    this.#findings = findings;
    findings.publish(this.#onFinding);
  }

  readonly #onFinding = (finding: Finding): void => {
    this.findings.push(finding);
    return this.#options.onFinding?.(finding);
  };

  readonly #reportLoss = (loss: Explanation): void => this.#findings.report(chatDialect, loss);
}

/** Sets aside each lesson that would cost this request a requirement, so that the backend itself decides. */
function withoutHarmfulLessons(asked: Asked, first: Attempt): Attempt {
  const lessons = first.needs.filter(({ source }) => source === "lesson");
  if (lessons.length === 0) return first;
  let attempt = prepare(
    asked,
    first.needs.filter((needs) => !lessons.includes(needs)),
  );
  for (const lesson of attempt.problem ? [] : lessons) {
    const next = prepare(asked, [...attempt.needs, lesson]);
    if (!next.problem) attempt = next;
  }
  return attempt;
}
