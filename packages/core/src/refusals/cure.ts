import type { JsonObject } from "../json/values.js";
import type { RuleId } from "../names.js";
import { type Needs, type Switches, targetOf } from "../needs/needs.js";
import type { Plan } from "../plan.js";
import { GENERAL_HISTORY_RULES } from "../rules/registry.js";
import type { Rule } from "../rules/rule.js";
import type { Place } from "./places.js";
import type { Reading } from "./read-refusal.js";

/** A refusal, and the request that drew it. */
export interface Refused {
  readonly reading: Reading;
  /** As the backend got it. */
  readonly request: JsonObject;
  readonly plan: Plan;
  readonly places: readonly Place[];
  /** The item that the refusal names by its id. */
  readonly item: JsonObject | undefined;
}

/** A cure for something that the backend does not take. */
export const lesson = (switches: Switches): Needs => ({ ...switches, source: "lesson" });

const idsOf = (rules: readonly Rule[]): RuleId[] => rules.map(({ id }) => id as RuleId);

export const turnOn = (...rules: Rule[]): Needs => lesson({ rules: idsOf(rules) });

/** A cure for a fault in this thread's history: a history rule, and the things that the refusal named. */
export const inThread = (rule: Rule, ...targets: unknown[]): Needs => ({
  source: "thread",
  rules: idsOf([...GENERAL_HISTORY_RULES, rule]),
  targets: targets
    .filter((target) => target !== undefined)
    .map((target) => targetOf(rule.id, target)),
});

/** Whether the model then gets less than the client sent, and not only the same in another form. */
export function givesUp({ rules = [], dropItems = [], ...others }: Needs): boolean {
  const { source: _source, targets: _targets, dropRoles: _roles, ...lists } = others;
  const isLossy = rules.includes("image-notes") || rules.includes("plain-patterns");
  return isLossy || dropItems.includes("reasoning") || Object.keys(lists).length > 0;
}
