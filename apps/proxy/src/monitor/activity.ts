import type { TurnDetails, TurnRecord, TurnStart } from "@callward/exchange";
import { failureOf } from "./failure.js";
import { History, type Turn } from "./history.js";
import { RunningTurns } from "./running.js";

/** Failed turns with no success between them. */
export interface Outage {
  readonly since: number;
  readonly length: number;
  readonly latest: Turn;
}

export const endOf = ({ time, durationMs }: Turn): number => time + durationMs;

/** A prewarm or a read can succeed while the model is down, and says nothing of the cache. */
export const asksModel = ({ route, isPrewarm }: TurnStart): boolean =>
  route === "create" && !isPrewarm;

/** The turns that the status page shows, and their totals since the start. */
export class Activity {
  readonly startedAt: number = Date.now();
  readonly totals = { turns: 0, failed: 0 };
  readonly incidentsByRule: Map<string, number> = new Map();
  readonly routineByRule: Map<string, number> = new Map();
  readonly running: RunningTurns = new RunningTurns();
  readonly history: History = new History();
  /** The turn that asked the model and ended last. */
  latest: Turn | undefined;
  outage: Outage | undefined;
  storeFailedAt: number | undefined;
  /** The last client that was not let in. It made no turn, so no record tells of it. */
  turnedAway: { readonly at: number; readonly message: string } | undefined;

  turnAway(message: string): void {
    this.turnedAway = { at: Date.now(), message };
  }

  addTurn(record: TurnRecord, details: TurnDetails): void {
    const turn = this.history.add(record, details, this.running.end(record.id));
    this.totals.turns++;
    if (asksModel(turn)) this.latest = turn;
    if (failureOf(turn)) this.#addFailure(turn);
    else if (this.#endsOutage(turn)) this.outage = undefined;

    for (const { rule, isRoutine } of record.findings) {
      const byRule = isRoutine ? this.routineByRule : this.incidentsByRule;
      byRule.set(rule, (byRule.get(rule) ?? 0) + 1);
    }
  }

  #addFailure(latest: Turn): void {
    const { since = endOf(latest), length = 0 } = this.outage ?? {};
    this.outage = { since, length: length + 1, latest };
    this.totals.failed++;
  }

  #endsOutage(turn: Turn): boolean {
    const failed = this.outage?.latest;
    const isSameKind = turn.route === failed?.route && turn.isPrewarm === failed.isPrewarm;
    return turn.outcome === "completed" && (asksModel(turn) || isSameKind);
  }
}
