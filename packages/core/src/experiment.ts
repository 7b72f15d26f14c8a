// Chooses each attempt of a turn, from the memories and the refusals so far, and gathers the evidence.
import { type Asked, type Attempt, isSentAsItCame, prepare } from "./attempt.js";
import { type Carry, readCarry } from "./carry.js";
import { digest } from "./json/digest.js";
import { featuresOf, routeFeature, toolsFeature, valueOfFeature } from "./memory/features.js";
import { hasAccepted, type Lesson, type Memories, needsOfRepairs } from "./memory/memory.js";
import type { Evidence, Trial } from "./memory/remember.js";
import { mergeSwitches, type Needs } from "./needs/needs.js";
import type { RequestProblem } from "./problem.js";
import { readError } from "./protocol/errors.js";
import { asksForCompaction } from "./protocol/item-types.js";
import { isOverflow } from "./protocol/overflow.js";
import { givesUp, lesson } from "./refusals/cure.js";
import { explainLesson } from "./refusals/explain.js";
import { type Earlier, ladder, refusedIn, type Rung } from "./refusals/ladder.js";
import { isMissingRoute } from "./refusals/missing-route.js";
import { type Reading, readRefusal, type Refusal } from "./refusals/read-refusal.js";
import { learn } from "./rules/turn-rules.js";
import { planFor } from "./settings.js";
import { offersActingTool } from "./tools/hosted.js";

/** The first attempt and eight resends, since a backend names one fault at a time. */
const MAX_ATTEMPTS = 9;

export class Experiment {
  asked: Asked;
  attempt: Attempt;
  /** Why a lesson was set aside for this request. */
  readonly conflict: RequestProblem | undefined;
  /** Whether the attempt holds a cure that no refusal pointed at. */
  isGuess = false;
  readonly #memories: Memories;
  readonly #now: number;
  readonly #trials: Trial[] = [];
  #retest: Evidence["retest"];
  /** The lesson that the first attempt went without. */
  #setAside: Needs | undefined;
  #count = 1;
  #lastRefusal: string | undefined;
  /** The trials that the answer to the last attempt can prove. */
  #atStake: readonly Trial[] = [];
  #mayBeOutage = false;
  #features: Set<string> | undefined;

  /** @param given What the backend needs beyond its profiles and lessons. */
  constructor(asked: Asked, given: readonly Needs[], memories: Memories, now: number) {
    this.asked = asked;
    this.#memories = memories;
    this.#now = now;
    const { backend, thread } = memories;
    const held = [...(backend?.lessons ?? []), ...(thread?.lessons ?? [])].filter(({ when = [] }) =>
      when.every((feature) => this.#sentFeatures.has(feature)),
    );
    const learns = held.length > 0 && planFor(asked.settings, asked.sent.model).fixes(learn);
    const lessons = new Map((learns ? held : []).map((each) => [each, lesson(each.switches)]));
    const first = prepare(asked, [...given, needsOfRepairs(thread?.repairs), ...lessons.values()]);
    this.conflict = first.problem;
    this.attempt = first.problem ? withoutHarmfulLessons(asked, first) : first;
    const [due] = [...lessons.keys()]
      .filter(({ retryAt }) => retryAt <= now)
      .toSorted((a, b) => a.retryAt - b.retryAt);
    if (due && asked.route !== "input") this.#tryWithout(due, lessons.get(due));
  }

  /**
   * Takes a refusal, and tells whether `attempt` is now a new one.
   *
   * @param onUnchanged Gets an attempt that is not sent, and whose rules may still have reports.
   */
  next(
    refusal: Refusal,
    carry: Carry | undefined,
    onUnchanged: (attempt: Attempt) => void,
  ): boolean {
    const last = this.attempt;
    const reading = readRefusal(refusal);
    // Ids and times differ between two refusals of one fault.
    const said = digest([reading?.text.replace(/[\w-]*\d[\w-]*/g, ""), reading?.paths]);
    for (const trial of this.#atStake) {
      trial.isProven = reading !== undefined && said !== this.#lastRefusal;
    }
    this.#lastRefusal = said;
    this.#mayBeOutage =
      reading !== undefined && (reading.isFailure || isMissingRoute(refusal, last.request.model));
    if (this.#shortens(refusal)) return true;
    // The backend may have run a hosted tool before it failed.
    if (!reading || (reading.isFailure && offersActingTool(last.request))) return false;
    if (this.#count >= MAX_ATTEMPTS) return false;
    if (carry) this.asked = { ...this.asked, carry: readCarry(carry) };
    if (this.#restore(carry !== undefined)) return true;

    const { plan, findings } = last;
    for (const rung of ladder(refusal, refusedIn(reading, last, plan), this.#earlier())) {
      const [first] = rung.cures;
      if (first?.source !== "lesson" || plan.fixes(learn)) {
        if (this.#climb(rung, reading, onUnchanged)) return true;
      } else if (plan.modeOf(learn) === "report" && rung.cures.length === 1 && !rung.isBlind) {
        findings.report(learn, explainLesson(first));
      }
    }
    return false;
  }

  /** What the turn has shown, if the backend accepts the attempt. */
  ifAccepted(): Evidence {
    for (const trial of this.#atStake) trial.isProven = true;
    const retest = this.#retest;
    const result = this.#setAside ? "needless" : retest?.result === "needed" ? "needed" : "open";
    const { request, plan } = this.attempt;
    return {
      ...this.#evidence(this.#trials),
      accepted: plan.fixes(learn)
        ? featuresOf(request).add(routeFeature(plan.dialect.name))
        : undefined,
      retest: retest && { ...retest, result },
    };
  }

  /** What the turn has shown, if it ends with the last refusal. */
  ifRefused(): Evidence {
    // The next turn goes on from here only if each cure led to a new refusal.
    const hasProgress =
      this.#count >= MAX_ATTEMPTS && this.#trials.every(({ isProven }) => isProven);
    const retest = this.#retest;
    return {
      ...this.#evidence(hasProgress ? this.#trials : []),
      retest: retest && { ...retest, result: "open" },
      failed: this.#mayBeOutage && this.attempt.plan.fixes(learn) ? this.#hash : undefined,
      areGuessesWrong: this.isGuess,
    };
  }

  #evidence(trials: readonly Trial[]): Evidence {
    return { now: this.#now, trials, sent: trials.length > 0 ? this.#sentFeatures : new Set() };
  }

  #tryWithout(due: Lesson, needs: Needs | undefined): void {
    const without = prepare(
      this.asked,
      this.attempt.needs.filter((each) => each !== needs),
    );
    this.#retest = { lesson: due, result: "open" };
    if (without.problem || isSameRequest(without, this.attempt, this.asked)) return;
    this.attempt = without;
    this.#setAside = needs;
  }

  /** A request for a summary is the only way out of a full context, so it goes again with less. */
  #shortens({ body }: Refusal): boolean {
    const error = readError(body);
    if (!error || !isOverflow(error) || this.#count >= MAX_ATTEMPTS) return false;
    if (!asksForCompaction(this.asked.sent)) return false;
    const last = this.attempt;
    this.asked = { ...this.asked, overflows: (this.asked.overflows ?? 0) + 1 };
    const attempt = prepare(this.asked, last.needs, last);
    if (attempt.problem || isSameRequest(attempt, last, this.asked)) return false;
    this.#take(attempt, []);
    return true;
  }

  /** A lesson that was set aside, or a recovered carry, may be all that the request lacked. */
  #restore(hasCarry: boolean): boolean {
    const last = this.attempt;
    const needs = this.#setAside;
    if (!needs && !hasCarry) return false;
    this.#setAside = undefined;
    if (needs && this.#retest) this.#retest = { ...this.#retest, result: "needed" };
    const attempt = prepare(this.asked, [...last.needs, ...(needs ? [needs] : [])], last);
    if (attempt.problem || isSameRequest(attempt, last, this.asked)) return false;
    this.#take(attempt, []);
    return true;
  }

  /** Makes the next attempt from those cures of a rung that change the request and lose no requirement. */
  #climb(
    { cures, isBlind = false, areProven }: Rung,
    reading: Reading,
    onUnchanged: (attempt: Attempt) => void,
  ): boolean {
    const last = this.attempt;
    let current = last;
    const useful: [cure: Needs, about: string[]][] = [];
    for (const cure of cures) {
      const next = prepare(this.asked, [...current.needs, cure], last);
      if (next.problem) continue;
      if (isSameRequest(next, current, this.asked)) {
        if (cure.source === "thread") onUnchanged(next);
        continue;
      }
      useful.push([cure, featuresLost(current, next)]);
      current = next;
    }
    if (current === last) return false;
    // Where nothing is given up, it is not worth more refusals to find out which cure it took.
    if (useful.length > 1 && !isBlind && !useful.some(([cure]) => givesUp(cure))) {
      useful.splice(0, Infinity, [
        lesson(mergeSwitches(useful.map(([cure]) => cure))),
        featuresLost(last, current),
      ]);
    }
    const quoted = quotedIn(reading, this.#sentFeatures);
    const trials = useful.map(([cure, about]): Trial => {
      const isOfType = reading.paths.some((steps) => steps.at(-1) === "type");
      const isGeneral =
        !isBlind &&
        (reading.isUnsupported || isOfType || !givesUp(cure) || cure.dialect !== undefined);
      const mayBeChance = isBlind || reading.isPassing || (reading.isFailure && !isGeneral);
      return { cure, about, quoted, isGeneral, mayBeChance, isProven: false };
    });
    this.#trials.push(...trials);
    this.isGuess ||= isBlind || cures.length > 1;
    this.#take(current, trials.length === 1 || areProven ? trials : []);
    return true;
  }

  #take(attempt: Attempt, atStake: readonly Trial[]): void {
    this.attempt = attempt;
    this.#atStake = atStake;
    this.#count++;
  }

  #earlier(): Earlier {
    const { backend, thread } = this.#memories;
    return {
      guesses: (thread?.guesses?.length ? thread : backend)?.guesses ?? [],
      hasFailed: () => backend?.failed?.includes(this.#hash) === true,
      hasServed: this.hasServed,
    };
  }

  /** Whether the backend has served the route that the attempt goes to. */
  get hasServed(): boolean {
    const route = routeFeature(this.attempt.plan.dialect.name);
    return hasAccepted(this.#memories.backend, route, this.#now);
  }

  /** A client's retry may differ in its metadata. */
  get #hash(): string {
    const { instructions, tools, input, previous_response_id } = this.asked.sent;
    return digest([instructions, tools, input, previous_response_id]);
  }

  get #sentFeatures(): Set<string> {
    const { sent } = this.asked;
    return (this.#features ??= featuresOf(sent).add(toolsFeature(sent)));
  }
}

const isSameRequest = (a: Attempt, b: Attempt, asked: Asked): boolean =>
  isSentAsItCame(asked, a) === isSentAsItCame(asked, b) &&
  (a.body === b.body || digest(a.body) === digest(b.body));

function featuresLost(before: Attempt, after: Attempt): string[] {
  const { name } = before.plan.dialect;
  if (after.plan.dialect.name !== name) return [routeFeature(name)];
  const kept = featuresOf(after.request);
  return [...featuresOf(before.request)].filter((feature) => !kept.has(feature));
}

/** The values of the request that a refusal quotes. A lesson from it holds only beside those. */
function quotedIn({ complaint }: Reading, features: ReadonlySet<string>): string[] {
  const words = new Set<string | undefined>(complaint.match(/[\w+/.-]*\w/g));
  return [...features].filter((feature) => words.has(valueOfFeature(feature)));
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
