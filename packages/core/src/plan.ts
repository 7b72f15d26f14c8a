// Turns the options and a backend's needs into what one attempt does: modes, lists and dialect.
import type { Dialect } from "./dialects/dialect.js";
import {
  type Lists,
  mergeLists,
  type Needs,
  rulesOf,
  type Switches,
  targetOf,
} from "./needs/needs.js";
import type { Rule, RuleMode } from "./rules/rule.js";

/** The options that decide a rule's mode. */
export interface ModeSettings {
  /** The user's modes, by rule id. */
  readonly modes: Readonly<Record<string, RuleMode>>;
  /** The rules that are on whatever the backend. */
  readonly defaults: ReadonlySet<Rule>;
  readonly dryRun: boolean;
}

export interface Plan extends Lists, Pick<Switches, "maxTools"> {
  readonly dialect: Dialect;
  modeOf(rule: Rule): RuleMode;
  fixes(rule: Rule): boolean;
  /** The rules that are not off. */
  active<R extends Rule>(rules: readonly R[]): R[];
  /** Whether the backend itself needs the rule, and not only this thread's history. */
  needs(rule: Rule): boolean;
  /** Whether the user or the backend's needs name the rule, as opposed to its being a default. */
  isNamed(rule: Rule): boolean;
  /** Whether a refusal in this thread pointed the rule at this target. */
  wasRefused(rule: Rule, target: unknown): boolean;
}

export function makePlan(settings: ModeSettings, given: readonly Needs[], dialect: Dialect): Plan {
  const { modes, defaults, dryRun } = settings;
  const all: Needs[] = [...given, { ...dialect.needs, source: "profile" }];
  const wanted = new Set(all.flatMap(rulesOf));
  const ofBackend = new Set(all.filter(({ source }) => source !== "thread").flatMap(rulesOf));
  const targets = new Set(all.flatMap((needs) => needs.targets ?? []));
  const limits = all.flatMap(({ maxTools }) => maxTools ?? []);

  function modeOf(rule: Rule): RuleMode {
    const { id } = rule;
    if (dialect.skippedRules.has(id)) return "off";
    const usual = defaults.has(rule) || wanted.has(id) ? "fix" : rule.reportsByDefault && "report";
    const mode = (Object.hasOwn(modes, id) ? modes[id] : usual) || "off";
    const isReadOnly = rule.onlyReports || (dryRun && !dialect.essentialRules.has(id));
    return mode === "fix" && isReadOnly ? "report" : mode;
  }

  return {
    ...mergeLists(all),
    maxTools: limits.length > 0 ? Math.min(...limits) : undefined,
    dialect,
    modeOf,
    fixes: (rule) => modeOf(rule) === "fix",
    active: (rules) => rules.filter((rule) => modeOf(rule) !== "off"),
    needs: ({ id }) => ofBackend.has(id),
    isNamed: ({ id }) => wanted.has(id) || Object.hasOwn(modes, id),
    wasRefused: ({ id }, target) => targets.size > 0 && targets.has(targetOf(id, target)),
  };
}
