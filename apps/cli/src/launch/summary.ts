import type { Log, TurnDetails, TurnRecord } from "@callward/proxy";
import { failureOf, printable } from "@callward/proxy/internal";
import { counted, describeFinding, paint, print, tell } from "../terminal.js";

/** A summary is for a glance, and a long session must not grow it without bound. */
const MAX_LINES = 12;

/** Lines, each with how often it came. */
class Tally {
  total = 0;
  readonly #entries = new Map<string, { count: number; more: readonly string[] }>();
  #leftOut = 0;

  /** @param more Lines to show under it. The latest stand. */
  add(line: string, more: readonly string[] = [], mustShow = false): void {
    this.total++;
    const count = this.#entries.get(line)?.count ?? 0;
    if (count === 0 && this.#entries.size >= MAX_LINES && !mustShow) this.#leftOut++;
    else this.#entries.set(line, { count: count + 1, more });
  }

  get lines(): string[] {
    const lines = [...this.#entries].flatMap(([line, { count, more }]) => [
      `${String(count).padStart(4)}× ${line}`,
      ...more.map((each) => `      ${printable(each)}`),
    ]);
    return this.#leftOut > 0 ? [...lines, `      and ${this.#leftOut} more`] : lines;
  }
}

/** Keeps what the proxy has to say while a program owns the terminal, and says it afterwards. */
export class Summary {
  readonly #failures = new Tally();
  readonly #incidents = new Tally();
  readonly #repeats = new Tally();
  readonly #warnings = new Tally();
  readonly #rulesShown = new Set<string>();
  readonly #routineRules = new Set<string>();
  #turns = 0;
  #cancelled = 0;
  #isQuiet = false;

  /** Warnings show at once until {@link Summary.holdBack} is called. */
  readonly log: Log = {
    debug() {},
    info() {},
    warn: (fields, message) => this.#warn(fields, message),
    error: (fields, message) => this.#warn(fields, message),
  };

  holdBack(): void {
    this.#isQuiet = true;
  }

  addTurn(record: TurnRecord, { reason }: TurnDetails): void {
    const failure = failureOf(record);
    // A prewarm is not the user's doing, unless it is all that went wrong.
    if (failure || !record.isPrewarm) this.#turns++;
    if (record.outcome === "cancelled" && !record.isPrewarm) this.#cancelled++;
    if (failure) {
      const line = `${paint("red", record.outcome, process.stderr)}: ${printable(failure.cause)}.`;
      this.#failures.add(line, [...(reason ? [`"${reason}"`] : []), failure.nextStep]);
    }
    for (const finding of record.findings) {
      const { rule, isRoutine } = finding;
      // A rule's first line and each lesson show, or a frequent fault would crowd out a rare one.
      const mustShow = rule === "learn" || !this.#rulesShown.has(rule);
      // Such a repeat may be meant, so it is no incident. But only the user can guard it.
      if (rule === "repeated-call" && isRoutine) {
        this.#repeats.add(describeFinding(finding, process.stderr));
      } else if (isRoutine) this.#routineRules.add(rule);
      else this.#incidents.add(describeFinding(finding, process.stderr), [], mustShow);
      if (!isRoutine) this.#rulesShown.add(rule);
    }
  }

  /** @param causes Why a program of this kind may have sent nothing through the guard. */
  show(causes: readonly string[]): void {
    if (this.#turns === 0) {
      tell(
        "no request came through the guard. If the model answered, it was not guarded. Likely causes:",
      );
      print(
        causes.map((cause) => `  - ${cause}`),
        process.stderr,
      );
    } else {
      const failed = this.#failures.total;
      const counts = [
        `${this.#turns - failed - this.#cancelled} completed`,
        ...(failed > 0 ? [`${failed} failed`] : []),
        ...(this.#cancelled > 0 ? [`${this.#cancelled} cancelled`] : []),
      ];
      const incidents =
        this.#incidents.total > 0 ? counted(this.#incidents.total, "incident") : "no incidents";
      tell(`${counted(this.#turns, "turn")} (${counts.join(", ")}), ${incidents}.`);
    }
    const routine =
      this.#routineRules.size > 0 ? [`      routine: ${[...this.#routineRules].join(", ")}`] : [];
    print(
      [
        ...this.#failures.lines,
        ...this.#incidents.lines,
        ...this.#repeats.lines,
        ...this.#warnings.lines,
        ...routine,
      ],
      process.stderr,
    );
  }

  #warn(fields: object, message: string): void {
    // What the proxy logs of a turn is already here, from the turn's record.
    if ("turnId" in fields) return;
    if (this.#isQuiet) this.#warnings.add(`warning: ${printable(message)}`);
    else tell(message);
  }
}
