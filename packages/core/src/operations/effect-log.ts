// Decides which effects of a response are replays: repeats whose result nothing could have changed.
import { type Effect, writeOtherFiles } from "./effects.js";

/** How many effects are remembered, and how many are read ahead. */
const MAX_EFFECTS = 1024;

export interface LoggedEffect extends Effect {
  readonly isReplay: boolean;
}

/** What follows an effect in its response. */
export interface Rest {
  readonly effects: Iterable<Effect>;
  /** The response broke off, so more effects may have been on their way. */
  readonly isCut: boolean;
}

/** A run of effects that has come a second time, and the index of the one that is due next. */
interface Cycle {
  readonly run: readonly Effect[];
  next: number;
}

export class EffectLog {
  /** The effects so far, oldest first. A later read of the response starts from these. */
  readonly entries: LoggedEffect[];
  /** The entries of an earlier read that this read has not met again. */
  readonly #unmet: Set<LoggedEffect>;
  /** Positions that the finished response leaves out. A client that reads only that never runs them. */
  readonly unlisted: Set<number> = new Set();
  /** By agent. */
  readonly #cycles = new Map<string | undefined, Cycle>();

  constructor(earlier: readonly LoggedEffect[] = []) {
    this.entries = [...earlier];
    this.#unmet = new Set(earlier);
  }

  /** Whether the decision on these effects, which come in one item, may depend on what follows. */
  needsRest(effects: readonly Effect[]): boolean {
    const keys = new Set(effects.map(({ key }) => key));
    return effects.some((effect) => {
      const ran = this.#ranBefore(effect);
      if (!ran.some(({ key }) => key === effect.key)) return keys.size < effects.length;
      return effects.length > 1 || effect.session !== undefined || !this.#isUnchanged(effect, ran);
    });
  }

  /** Adds the next effect, and tells whether it is a replay. */
  add(effect: Effect, rest: () => Rest): boolean {
    for (const entry of this.#unmet) {
      if (entry.position !== effect.position || entry.key !== effect.key) continue;
      this.#unmet.delete(entry);
      return entry.isReplay;
    }
    const isReplay = this.#isReplay(effect, rest);
    if (!isReplay) this.#cycles.delete(effect.agent);
    if (this.entries.push({ ...effect, isReplay }) > MAX_EFFECTS) this.entries.shift();
    return isReplay;
  }

  #isReplay(effect: Effect, rest: () => Rest): boolean {
    const ran = this.#ranBefore(effect);
    const cycle = this.#cycles.get(effect.agent);
    const isInCycle = cycle?.run[cycle.next]?.key === effect.key;
    if (!isInCycle && !ran.some(({ key }) => key === effect.key)) return false;
    if (effect.session && isFollowedByOtherKeys(effect, rest())) return false;
    if (cycle && isInCycle) {
      cycle.next = (cycle.next + 1) % cycle.run.length;
      return true;
    }
    if (this.#isUnchanged(effect, ran)) return true;

    const { effects, isCut } = rest();
    const ahead = keysAhead(effect, effects, ran.length);
    const start = ran.findLastIndex(
      (_, from) =>
        ran[from]?.key === effect.key &&
        ran.slice(from).every(({ key }, at) => (at < ahead.length ? key === ahead[at] : isCut)),
    );
    if (start >= 0) this.#cycles.set(effect.agent, { run: ran.slice(start), next: 1 });
    return start >= 0;
  }

  /** Hosted agents share one response, but what one of them runs is no repeat of another's. */
  #ranBefore({ key, agent, position }: Effect): Effect[] {
    // A call that never finished is decided last, and must give way to a finished twin behind it.
    const counts = (entry: LoggedEffect): boolean =>
      entry.position <= position || (entry.key === key && !this.#unmet.has(entry));
    return this.entries.filter(
      (entry) => !entry.isReplay && entry.agent === agent && counts(entry),
    );
  }

  /** Whether nothing that ran since the same effect last did could have changed its result. */
  #isUnchanged(effect: Effect, ran: readonly Effect[]): boolean {
    const last = ran.findLastIndex(({ key }) => key === effect.key);
    const batches = [effect.batch, ran[last]?.batch];
    const isNoChange = (other: Effect): boolean =>
      (other.batch !== undefined && batches.includes(other.batch)) ||
      this.unlisted.has(other.position) ||
      writeOtherFiles(effect, other);
    return ran.slice(last + 1).every(isNoChange);
  }
}

/** Without the repeat, a different keystroke after it would answer the wrong question. */
function isFollowedByOtherKeys({ key, session }: Effect, { effects }: Rest): boolean {
  let count = 0;
  for (const other of effects) {
    if ((other.session === session && other.key !== key) || ++count > MAX_EFFECTS) return true;
  }
  return false;
}

/** The keys of this effect and of its agent's next ones. One that comes twice running counts once. */
function keysAhead(first: Effect, effects: Iterable<Effect>, length: number): string[] {
  const keys = [first.key];
  for (const { key, agent } of effects) {
    if (agent === first.agent && key !== keys.at(-1) && keys.push(key) >= length) break;
  }
  return keys;
}
