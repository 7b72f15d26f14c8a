// The hooks that a rule can have on a request.
import type { CarryState } from "../carry.js";
import { patch } from "../json/lossless.js";
import type { JsonObject } from "../json/values.js";
import type { ApiName } from "../needs/needs.js";
import type { SideEffectTable } from "../operations/side-effects.js";
import type { Plan } from "../plan.js";
import type { RequestProblem } from "../problem.js";
import type { Pairing } from "../protocol/pairing.js";
import type { Catalog } from "../tools/catalog.js";
import type { Declared } from "../tools/declarations.js";
import type { Explanation, Rule } from "./rule.js";

/** What is spent on all the tools of one request. */
export interface Budget {
  /** How many characters of schemas have been copied. */
  copied: number;
}

/** Rewrites one declaration. Calls in the history and `tool_choice` are renamed to match. Its findings are routine. */
export interface ToolRule extends Rule, Explanation {
  /** Gives `undefined` for no change, and `null` to drop the tool. */
  rewrite(tool: Declared, plan: Plan, budget: Budget): Declared | null | undefined;
  /**
   * Rewrites an input item that is no call, in `fix` mode, after the tools in it were rewritten.
   * Gives `undefined` for no change, and `null` to drop the item.
   *
   * @param declared The tools that the item declared, as the backend gets them.
   */
  rewriteItem?(item: JsonObject, declared: readonly Declared[]): JsonObject | null | undefined;
  /** The backend takes no `namespace` on a call, not even one that only repeats the call's name. */
  readonly removesNamespaces?: true;
}

export interface RequestContext {
  /** The request as the client sent it, from which a part can be printed with its exact text. */
  readonly document: JsonObject;
  readonly plan: Plan;
  readonly carry: CarryState | undefined;
  readonly catalog: Catalog;
  /** Left out where the input is no history. */
  readonly sideEffects?: SideEffectTable;
  readonly cacheKey: string | undefined;
  /** How many attempts of this turn the backend has found too long for its context. */
  readonly overflows?: number | undefined;
  /** Whether a refusal in this thread pointed the running rule at this target, such as an id. */
  readonly wasRefused: (target: unknown) => boolean;
  /** Part of the history is on the server, so a call or an output may be out of sight. */
  readonly isPartial: boolean;
  /** `pairCalls`, computed once for all the rules that get the same list. */
  readonly pairingOf: (input: readonly unknown[]) => Pairing;
  readonly report: (explanation: Explanation, tool?: string) => void;
  /** Has the request answered with an error, if the rule is in `fix` mode. */
  readonly reject: (problem: RequestProblem) => void;
}

export interface RequestRule extends Rule {
  /** Set if the rule runs only in these dialects. One of `DIALECT_RULES` edits the body in that form. */
  readonly dialects?: readonly ApiName[];
  /** Gives the request itself for no change. */
  rewrite(request: JsonObject, context: RequestContext): JsonObject;
}

/** The `rewrite` of a rule that edits only the list of input items. */
export const editingInput =
  (
    edit: (input: readonly unknown[], context: RequestContext) => readonly unknown[],
  ): RequestRule["rewrite"] =>
  (request, context) =>
    Array.isArray(request.input)
      ? patch(request, { input: edit(request.input, context) })
      : request;
