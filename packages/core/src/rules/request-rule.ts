// The hooks that a rule can have on a request.
import type { CarryState } from "../carry.js";
import { patch } from "../json/lossless.js";
import type { JsonObject } from "../json/values.js";
import type { Backend } from "../profiles/profile.js";
import type { Catalog } from "../tools/catalog.js";
import type { Declared } from "../tools/declarations.js";
import type { SideEffectTable } from "../tools/side-effects.js";
import type { Explanation, Rule } from "./rule.js";

/** What is spent on all the tools of one request. */
export interface Budget {
  /** How many characters of schemas have been copied. */
  copied: number;
}

/** Rewrites one declaration. Calls in the history and `tool_choice` are renamed to match. */
export interface ToolRule extends Rule, Explanation {
  /** Gives `undefined` for no change, and `null` to drop the tool. */
  rewrite(tool: Declared, backend: Backend, budget: Budget): Declared | null | undefined;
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

/** Why a request cannot be served. Answer the client with it, under status 400, and send nothing. */
export interface RequestProblem {
  readonly code: string;
  /** The cause, and what to do. It quotes nothing from the request. */
  readonly message: string;
}

/** The problem of a request that needs this part, which the backend does not take. */
export const unmet = (part: string, cure: string): RequestProblem => ({
  code: "callward_unmet_requirement",
  message: `This backend does not take ${part}, and an answer without it would not be what you asked for. ${cure}`,
});

export const FOREIGN_COMPACTION: RequestProblem = unmet(
  "another backend's `compaction`, which holds the earlier turns of this thread",
  "Go on with the backend that wrote it, or start a new thread.",
);

export interface RequestContext {
  /** The request as the client sent it, from which a part can be printed with its exact text. */
  readonly document: JsonObject;
  readonly backend: Backend;
  readonly carry: CarryState | undefined;
  readonly catalog: Catalog;
  /** Left out where the input is no history. */
  readonly sideEffects?: SideEffectTable;
  readonly cacheKey: string | undefined;
  /** The history rules that refusals have turned on, and what those refusals pointed at. */
  readonly repairs: readonly string[];
  /** Part of the history is on the server, so a call or an output may be out of sight. */
  readonly isPartial: boolean;
  readonly note: (explanation: Explanation, tool?: string) => void;
  /** Has the request answered with an error, if the rule is in `fix` mode. */
  readonly reject: (problem: RequestProblem) => void;
}

export interface RequestRule extends Rule {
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

interface HistoryContext extends RequestContext {
  /** Whether a refusal of this or an earlier turn pointed the rule at this, such as an id. */
  readonly wasRefused: (target: unknown) => boolean;
}

export interface HistoryRule extends Rule {
  /** Other backends need what this rule removes, so only its own refusal turns it on. */
  readonly isBackendSpecific?: true;
  /** Gives the list itself for no change. */
  repair(input: readonly unknown[], context: HistoryContext): readonly unknown[];
}
