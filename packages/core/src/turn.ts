// The attempts of one turn. The caller sends each, and says whether the backend refused or accepted it.
import { createSummaryDecoder } from "@callward/chat";
import { type Asked, type Attempt, isSentAsItCame } from "./attempt.js";
import { type Carry, readCarry } from "./carry.js";
import type { Decoder } from "./dialects/dialect.js";
import { Experiment } from "./experiment.js";
import type { Findings } from "./findings.js";
import { asList, asObject, isObject } from "./json/values.js";
import type { Memories } from "./memory/memory.js";
import { afterLateFailure, type Evidence, remember } from "./memory/remember.js";
import type { RuleId } from "./names.js";
import type { Needs } from "./needs/needs.js";
import type { NativeReply } from "./native/native-reply.js";
import { dialectOfView } from "./native/registry.js";
import { isStored, openNativeReply, openReply, type ReplyOptions } from "./open-reply.js";
import type { Plan } from "./plan.js";
import type { RequestProblem } from "./problem.js";
import { asksForCompaction } from "./protocol/item-types.js";
import type { PromptLimits } from "./protocol/prompt-size.js";
import { explainLesson, UNPROVEN } from "./refusals/explain.js";
import { isMissingRoute } from "./refusals/missing-route.js";
import type { Refusal } from "./refusals/read-refusal.js";
import type { Reply } from "./reply/reply.js";
import type { Explanation, Finding } from "./rules/rule.js";
import { chatDialect, learn } from "./rules/turn-rules.js";
import type { Settings } from "./settings.js";

/** What a turn needs besides its request. */
export interface TurnOptions extends ReplyOptions {
  /** What the backend needs beyond its profile, such as the server's own word. */
  readonly needs?: readonly Needs[] | undefined;
  /** What {@link Turn.remember} gave after earlier turns. */
  readonly memories?: Memories | undefined;
  /** Whether the client's own bytes are compressed, which a backend may refuse. */
  readonly isCompressed?: boolean | undefined;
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
  /** The same as a value. `body` is printed from it when it is read. */
  readonly json: object | undefined;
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
  /** Set if the answer comes in another dialect, or is to become a compaction. Give `reply` the events that this gives. */
  readonly decoder: Decoder | undefined;
  /** Whether the backend keeps the response, so that a later request can continue it. */
  readonly isStored: boolean;
  /** Every finding of the turn so far. */
  readonly findings: readonly Finding[];
  /** Whether the attempt is a guess. If that ends in a refusal too, answer with the refusal before the first guess. */
  readonly isGuess: boolean;
  /**
   * Takes the backend's refusal, and tells whether there is a new attempt to send.
   *
   * @param carry Takes the place of the one that was given, if that was lost or stale.
   */
  refused(refusal: Refusal, carry?: Carry): boolean;
  /** Call once the backend has accepted the request. The turn then lets go of the request. */
  accepted(): void;
  /** Call when the turn is over, however it ended. Gives the memories with what it has shown, each one itself if that is nothing. */
  remember(memories?: Memories): Memories;
  /** Adds a finding of a rule that the caller runs, such as `cache-break`. */
  report(id: RuleId, explanation: Explanation, tool?: string): void;
}

/** Set if the turn's request is a view. The answer then goes to this, and not to `turn.reply`. */
export const nativeReplyOf = (turn: Turn<unknown>): NativeReply | undefined =>
  turn instanceof GuardedTurn ? turn.native : undefined;

export class GuardedTurn implements Turn<unknown> {
  request: unknown;
  problem: RequestProblem | undefined;
  reply!: Reply;
  decoder: Decoder | undefined;
  native: NativeReply | undefined;
  isStored = false;
  isGuess = false;
  readonly findings: Finding[] = [];
  readonly #settings: Settings;
  readonly #options: TurnOptions;
  /** It holds the request, and so goes once the backend has accepted that. */
  #experiment: Experiment | undefined;
  #evidence: Evidence | undefined;
  #plan!: Plan;
  #findings!: Findings;

  constructor(settings: Settings, request: unknown, options: TurnOptions) {
    const { needs = [], memories = {}, now = Date.now, cacheKey, isCompressed } = options;
    const sent = isObject(request) ? request : {};
    const route = sent.type === "response.create" ? "websocket" : (options.route ?? "create");
    const carry = readCarry(options.carry);
    const asked: Asked = { settings, sent, route, carry, cacheKey, isCompressed };
    this.#settings = settings;
    this.#options = options;
    this.#experiment = new Experiment(asked, needs, memories, now());
    this.#begin(this.#experiment);
    if (sent !== request) this.request = request;
  }

  get outgoing(): Outgoing {
    const { dialect } = this.#plan;
    const { asked, attempt } = this.#experiment ?? {};
    const json = asked && attempt && !isSentAsItCame(asked, attempt) ? attempt.body : undefined;
    return {
      path: dialect.path,
      json,
      get body() {
        return json && dialect.print(json, asked?.sent ?? json);
      },
    };
  }

  refused(refusal: Refusal, carry?: Carry): boolean {
    const experiment = this.#experiment;
    if (!experiment) return false;
    // A rule in `report` mode changes nothing, and still says what it found.
    const next = (): boolean =>
      experiment.next(refusal, carry, (attempt) => this.#publish(attempt));
    if (this.#findings.attempt(learn, next)) {
      this.#begin(experiment);
      return true;
    }
    // A bare 404 would not tell the user that the backend lacks this API, or why its other one cannot serve.
    if (isMissingRoute(refusal, experiment.asked.sent.model)) {
      const lacked = !experiment.hasServed && dialectOfView(experiment.asked.sent);
      this.problem = lacked ? lacked.missing : experiment.conflict;
    }
    return false;
  }

  accepted(): void {
    const experiment = this.#experiment;
    if (!experiment) return;
    this.#evidence = this.#findings.attempt(learn, () => experiment.ifAccepted());
    this.#experiment = this.request = undefined;
    for (const { cure, isProven } of this.#evidence?.trials ?? []) {
      if (cure.source === "lesson") {
        this.#findings.report(learn, isProven ? explainLesson(cure) : UNPROVEN);
      }
    }
  }

  remember(memories: Memories = {}): Memories {
    const evidence =
      this.#evidence ?? this.#findings.attempt(learn, () => this.#experiment?.ifRefused());
    if (!evidence) return memories;
    const { status, output } = asObject(this.reply.response) ?? {};
    const hasFailedLate = this.#evidence && status === "failed" && asList(output).length === 0;
    return remember(memories, hasFailedLate ? afterLateFailure(evidence) : evidence);
  }

  report(id: RuleId, explanation: Explanation, tool?: string): void {
    const rule = this.#settings.rules.get(id);
    if (rule) this.#findings.report(rule, explanation, tool);
  }

  #begin({ asked, attempt, isGuess }: Experiment): void {
    this.isGuess = isGuess;
    this.request = attempt.request;
    this.problem = attempt.problem;
    this.isStored = isStored(asked, attempt);
    this.#plan = attempt.plan;
    this.#publish(attempt);
    this.reply = openReply(asked, attempt, this.#options);
    this.native = openNativeReply(asked, attempt, this.reply);
    const isSummary = asksForCompaction(asked.sent) && !asksForCompaction(attempt.request);
    const answered = isSummary ? { ...asked.sent, input: undefined } : asked.sent;
    const decoder = attempt.plan.dialect.decoder?.(answered, this.#reportLoss);
    this.decoder = isSummary ? createSummaryDecoder(decoder) : decoder;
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
