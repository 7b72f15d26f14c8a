import type { Agent } from "../agents/agent.js";
import type { CarryState } from "../carry.js";
import type { JsonObject } from "../json/values.js";
import type { Switches } from "../needs/needs.js";
import type { Toolset } from "../operations/operation.js";
import type { StreamRule } from "../rules/reply-rule.js";
import type { DeclarationList } from "../tools/declarations.js";
import type { AnswerCalls } from "./injections.js";
import type { ItemRulesSetup } from "./item-rules.js";
import type { TextFilter } from "./text-filter.js";

/** All that a reply needs from its request, so that the request itself need not be kept. */
export interface ReplySetup extends Toolset, Pick<ItemRulesSetup, "rules" | "plan" | "findings"> {
  readonly client: Agent | undefined;
  readonly streamRules: readonly StreamRule[];
  readonly textFilter: TextFilter | undefined;
  readonly ranBefore: ReadonlySet<string>;
  /** The length of the request's input. */
  readonly turn: number;
  readonly declarations: readonly DeclarationList[];
  /** The request's `model` and its members about tools, as the client sent them. */
  readonly declared: JsonObject;
  /** A later read needs these too, to know which name stands for which tool. */
  readonly lessons: readonly Switches[];
  readonly isRewritten: boolean;
  readonly isBackground: boolean;
  readonly isStored: boolean;
  /** Set if the backend takes the outputs of calls while the response runs. */
  readonly answerCalls: AnswerCalls | undefined;
  /** Set for a later read of a response: with its carry, unless that was lost. */
  readonly earlier: { readonly carry: CarryState | undefined } | undefined;
  readonly now: () => number;
}
