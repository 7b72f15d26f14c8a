// Decides what a turn's evidence shows, and for whom: the whole backend, its own thread, or nobody yet.
import { digest } from "../json/digest.js";
import { type Needs, switchesOf } from "../needs/needs.js";
import { valueOfFeature } from "./features.js";
import { type Guess, hasAccepted, type Lesson, type Memories, type Memory } from "./memory.js";

/** A cure that was sent, and what the refusal before it showed. */
export interface Trial {
  readonly cure: Needs;
  /** The features that it took out of the request. */
  readonly about: readonly string[];
  /** The values in the request that the refusal quoted. */
  readonly quoted: readonly string[];
  /** The backend refused this kind of thing, whatever its value. */
  readonly isGeneral: boolean;
  /** One bad moment would have looked the same. */
  readonly mayBeChance: boolean;
  /** It was the only change in its attempt, and the refusal did not come again. */
  isProven: boolean;
}

/** All that a turn has found out. It holds no part of the request. */
export interface Evidence {
  readonly now: number;
  readonly trials: readonly Trial[];
  /** The features of the request that the backend accepted. */
  readonly accepted?: ReadonlySet<string> | undefined;
  /** The features of the client's request, if there are trials. */
  readonly sent: ReadonlySet<string>;
  /** The lesson that was due to be tried without, and what came of it. */
  readonly retest?:
    | { readonly lesson: Lesson; readonly result: "needed" | "needless" | "open" }
    | undefined;
  /** The hash of a request that failed, and may be sent again. */
  readonly failed?: string | undefined;
  readonly hasFailedLate?: boolean | undefined;
  /** The guesses were tried, and did not help. */
  readonly areGuessesWrong?: boolean | undefined;
}

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const MAX_WAIT_MS = 7 * 24 * HOUR;

/** The most entries of each list. To forget the oldest costs at most one more refusal. */
const MAX = { lessons: 64, guesses: 64, repairs: 1024, accepted: 512, failed: 16 };

/** Gives a memory itself if the turn adds nothing to it. */
export function remember(memories: Memories, evidence: Evidence): Memories {
  const { backend, thread } = memories;
  const { now, trials, failed, hasFailedLate } = evidence;
  const found = { backend: [] as Lesson[], thread: [] as Lesson[], guesses: [] as Guess[] };
  const guesses = [backend, thread].flatMap((each) => each?.guesses ?? []);
  const proven = new Set(guesses.filter(({ isProven }) => isProven).map(keyOf));
  for (const trial of trials.filter(({ cure }) => cure.source === "lesson")) {
    const switches = switchesOf(trial.cure);
    const wasProven = proven.has(keyOf({ switches }));
    if (!trial.isProven || (trial.mayBeChance && !wasProven)) {
      found.guesses.push({ switches, about: trial.about, isProven: trial.isProven || wasProven });
      continue;
    }
    const conditions = conditionsOf(trial, backend, evidence);
    const when = conditions ?? trial.quoted;
    const waitMs = conditions && !trial.mayBeChance ? HOUR : MINUTE;
    found[conditions ? "backend" : "thread"].push({
      switches,
      ...(when.length > 0 && { when }),
      time: now,
      retryAt: now + waitMs,
    });
  }
  const cures = trials.flatMap(({ cure }) => (cure.source === "thread" ? cure : []));
  const repairs = cures.flatMap(({ rules = [], targets = [] }) => [...rules, ...targets]);
  return {
    backend: changed(backend, {
      lessons: lessonsAfter(backend, found.backend, evidence),
      guesses: guessesAfter(backend, found.guesses, evidence),
      accepted: acceptedAfter(backend, evidence),
      failed: added(backend?.failed, failed ? [failed] : [], MAX.failed),
      failedLateAt: hasFailedLate ? now : backend?.failedLateAt,
    }),
    thread: changed(thread, {
      lessons: lessonsAfter(thread, found.thread, evidence),
      guesses: guessesAfter(thread, found.guesses, evidence),
      repairs: added(thread?.repairs, repairs, MAX.repairs),
    }),
  };
}

/** The features under which a cure holds for every thread. `undefined` if it is shown only for this one. */
function conditionsOf(
  trial: Trial,
  backend: Memory | undefined,
  { now, sent }: Evidence,
): string[] | undefined {
  const { about, quoted, isGeneral, cure } = trial;
  const fresh = about.filter((feature) => !hasAccepted(backend, feature, now));
  // What the backend has accepted before is not unsupported.
  if (about.length > 0 && fresh.length === 0) return undefined;
  const isPartlyAccepted = fresh.length < about.length;
  const own = fresh.filter(
    (feature) => isPartlyAccepted || (!isGeneral && valueOfFeature(feature)),
  );
  // A tool's members and schema have too many values to list, so there only these very tools count.
  const isOfTools = cure.dropKeywords ?? cure.dropToolFields ?? cure.dropTools ?? cure.maxTools;
  const tools =
    isOfTools && !isGeneral ? [...sent].filter((each) => each.startsWith("tools=")) : [];
  return [...new Set([...quoted, ...own, ...tools])].filter((feature) => sent.has(feature));
}

const keyOf = ({ switches, when }: Pick<Lesson, "switches" | "when">): string =>
  digest([Object.entries(switches).toSorted(([a], [b]) => (a < b ? -1 : 1)), when]);

function lessonsAfter(
  memory: Memory | undefined,
  found: readonly Lesson[],
  { retest, now }: Evidence,
): Memory["lessons"] {
  if (found.length === 0 && !retest) return memory?.lessons;
  const kept = (memory?.lessons ?? []).flatMap((lesson) => {
    if (found.some((each) => keyOf(each) === keyOf(lesson))) return [];
    if (!retest || keyOf(retest.lesson) !== keyOf(lesson)) return lesson;
    if (retest.result === "open") return { ...lesson, retryAt: now + 10 * MINUTE };
    const waitMs = Math.min(4 * (lesson.retryAt - lesson.time), MAX_WAIT_MS);
    return retest.result === "needed" ? { ...lesson, time: now, retryAt: now + waitMs } : [];
  });
  return [...kept, ...found].slice(-MAX.lessons);
}

/** A turn that was cured leaves its own guesses. One that needed no cure disproves those that it put to the test. */
function guessesAfter(
  memory: Memory | undefined,
  found: readonly Guess[],
  evidence: Evidence,
): Memory["guesses"] {
  const { trials, accepted, areGuessesWrong } = evidence;
  if (trials.length > 0 || areGuessesWrong) return found.slice(0, MAX.guesses);
  return memory?.guesses?.filter(
    ({ about }) => !accepted || !about.every((each) => accepted.has(each)),
  );
}

function acceptedAfter(
  memory: Memory | undefined,
  { accepted = new Set(), now }: Evidence,
): Memory["accepted"] {
  const known = memory?.accepted;
  // A time need not be exact, and so most turns write nothing.
  if ([...accepted].every((feature) => now - (known?.[feature] ?? -Infinity) < HOUR)) return known;
  const others = Object.entries(known ?? {}).filter(
    ([name]) => !accepted.has(name) && hasAccepted(memory, name, now),
  );
  return Object.fromEntries(
    [...others, ...[...accepted].map((name) => [name, now] as const)].slice(-MAX.accepted),
  );
}

const added = (
  list: readonly string[] | undefined,
  more: readonly string[],
  most: number,
): readonly string[] | undefined =>
  more.length === 0 ? list : [...new Set([...(list ?? []), ...more])].slice(-most);

function changed(memory: Memory | undefined, members: Omit<Memory, "version">): Memory | undefined {
  const textOf = (value: unknown): string => JSON.stringify(value ?? []);
  const isSame = Object.entries(members).every(([key, value]) => {
    const known = memory?.[key as keyof Memory];
    return value === known || textOf(value) === textOf(known);
  });
  return isSame ? memory : { ...memory, ...members, version: 2 };
}

/** A response that fails before any output shows nothing of what the backend takes. */
export const afterLateFailure = ({ now, retest }: Evidence): Evidence => ({
  now,
  trials: [],
  sent: new Set(),
  retest: retest && { ...retest, result: "open" },
  hasFailedLate: true,
});
