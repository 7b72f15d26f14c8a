// The one way by which a rule's explanation becomes a finding. Repeats are removed here.
import type { Plan } from "./plan.js";
import type { Explanation, Finding, Rule } from "./rules/rule.js";

/** A garbled name can be of any length, and findings end up in logs. */
export const MAX_TOOL_LENGTH = 128;

/** Calls a user's listener. One that throws or rejects must not break the turn. */
export function notify<T>(listener: ((value: T) => unknown) | undefined, value: T): void {
  try {
    const result = listener?.(value);
    if (result instanceof Promise) result.catch(() => {});
  } catch {
    // There is no other listener to tell.
  }
}

/** The findings of one attempt. They wait for `publish`, since an attempt may never be sent. */
export class Findings {
  readonly #plan: Plan;
  readonly #reported: Set<string>;
  readonly #waiting: Finding[] = [];
  #onFinding: ((finding: Finding) => void) | undefined;

  /** @param earlier The findings of the turn's last attempt, which are not reported again. */
  constructor(plan: Plan, earlier?: Findings) {
    this.#plan = plan;
    this.#reported = new Set(earlier ? earlier.#reported : []);
  }

  /** @param place Where in the reply the fault is. The same words in another place are a new finding. */
  report(rule: Rule, explanation: Explanation, tool?: string, place = ""): void {
    const { problem, isRoutine = rule.isRoutine } = explanation;
    const remedy = this.#plan.fixes(rule) ? explanation.remedy : undefined;
    const message = rule.onlyReports
      ? `${problem}.`
      : `${problem}; ${remedy ?? "nothing was changed"}.`;
    const action = remedy ? "fixed" : "reported";
    this.#add({ rule: rule.id, action, message, ...(isRoutine && { isRoutine }) }, tool, place);
  }

  /** Runs one step of a rule. If the step throws, that is reported and the traffic goes on. */
  attempt<T>(rule: Rule, step: () => T, tool?: string): T | undefined {
    try {
      return step();
    } catch (error) {
      // An error's message may quote the traffic; its name cannot.
      const cause = error instanceof Error ? error.name : "an exception";
      const message = `The rule threw ${cause} and was skipped.`;
      this.#add({ rule: rule.id, action: "skipped", message }, tool, "");
      return undefined;
    }
  }

  /** Gives the listener the findings so far, and from now on each one at once. */
  publish(onFinding: (finding: Finding) => void): void {
    this.#onFinding = onFinding;
    for (const finding of this.#waiting.splice(0)) notify(onFinding, finding);
  }

  #add(found: Finding, tool: string | undefined, place: string): void {
    const finding = tool ? { ...found, tool: tool.slice(0, MAX_TOOL_LENGTH) } : found;
    const key = `${finding.rule}\n${place}\n${finding.tool}\n${finding.message}`;
    if (this.#reported.has(key)) return;
    this.#reported.add(key);
    if (this.#onFinding) notify(this.#onFinding, finding);
    else this.#waiting.push(finding);
  }
}
