import { digest } from "../json/digest.js";
import { parseJson, patch } from "../json/lossless.js";
import { asText, isObject, type JsonObject } from "../json/values.js";
import { commandOf } from "../operations/command.js";
import { isClientCall, itemIdPrefix, payloadText } from "../protocol/calls.js";
import { identityOfCall, labelOf, type ToolIdentity } from "../protocol/identity.js";
import type { ItemChange, ItemRule } from "./reply-rule.js";

/** A whole call, as an output item of the Responses API, whichever API it came by. */
export interface ToolCall {
  /** `function_call`, `custom_tool_call`, or another call that the client runs. */
  readonly type: string;
  readonly call_id?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** The arguments of a function call or a tool search, as JSON text. */
  readonly arguments?: string;
  /** The text of a custom call. */
  readonly input?: string;
  readonly [member: string]: unknown;
}

/**
 * A rule's answer. `refuse` stops the call and fails the response with `reason`, for the user to
 * read. Every other `reason` goes into a finding, so keep arguments and ids out of it.
 */
export type Verdict =
  | { readonly action: "keep" | "hide"; readonly reason: string }
  | { readonly action: "refuse"; readonly reason: string }
  | { readonly action: "replace"; readonly reason: string; readonly calls: readonly ToolCall[] };

/**
 * A rule of your own. It sees each call after the built-in repairs and before dedupe. The guard
 * does the rest: events, the terminal response, and the outputs that a chained backend expects.
 *
 * @example
 * const noForcePush: CallRule = {
 *   id: "no-force-push",
 *   summary: "Refuse forced pushes.",
 *   inspect: (_call, { command }) =>
 *     command?.includes("push --force")
 *       ? { action: "refuse", reason: "Forced pushes are not allowed here." }
 *       : undefined,
 * };
 */
export interface CallRule<Id extends string = string> {
  /** Lower-case words joined by hyphens. It names the rule in findings and in `rules`. */
  readonly id: Id;
  readonly summary: string;
  /** Gives `undefined` to let the call pass with no finding. If it throws, the call is refused. */
  inspect(
    call: ToolCall,
    context: {
      readonly tools: readonly ToolIdentity[];
      /**
       * What the call gives to a shell, whichever agent's tool it is for. A list has one command on
       * each line, and a script in code mode is given whole. Other calls have none.
       */
      readonly command: string | undefined;
    },
  ): Verdict | undefined;
}

/** On the wire, a tool search has its arguments as an object. */
const asToolCall = (call: JsonObject): ToolCall =>
  (typeof call.arguments === "object"
    ? patch(call, { arguments: payloadText(call) })
    : call) as ToolCall;

const asItem = (call: ToolCall): JsonObject =>
  call.type === "tool_search_call"
    ? patch(call, { arguments: parseJson(call.arguments ?? "{}") })
    : call;

/** Copies of one call share its item id, and clients throw on an id that comes twice. */
function withOwnItemIds(calls: readonly JsonObject[]): JsonObject[] {
  const ids = new Set<unknown>();
  return calls.map((call, at) => {
    const isShared = asText(call.id) && ids.has(call.id);
    ids.add(call.id);
    const id = isShared ? `${itemIdPrefix(call.type)}_${digest([call.id, at])}` : call.id;
    return patch(call, { id });
  });
}

export const adoptRule = (rule: CallRule): ItemRule => ({
  id: rule.id,
  summary: rule.summary,
  start: ({ catalog }) => ({
    mayChange: () => true,
    mayHideFirstCall: true,

    inspect(call) {
      const tools = catalog.tools.map(({ kind, namespace, name }) => ({ kind, namespace, name }));
      try {
        const verdict = rule.inspect(asToolCall(call), {
          tools,
          command: commandOf(call, catalog),
        });
        if (verdict?.action !== "refuse") return verdict ? changeFor(verdict) : undefined;
        return refusal(rule, call, "The rule refuses the call", verdict.reason);
      } catch (error) {
        // An error's message may quote the call, so only the user gets it.
        const { name, message } = error instanceof Error ? error : new Error(String(error));
        return refusal(rule, call, `The rule threw ${name}`, `it threw ${name}: ${message}`);
      }
    },
  }),
});

/** The reason may quote the call, so it goes to the user and not into the finding. */
function refusal({ id }: CallRule, call: JsonObject, problem: string, reason: string): ItemChange {
  const stopped = `callward's rule "${id}" refused a call to "${labelOf(identityOfCall(call))}"`;
  return {
    problem,
    remedy: "the turn was ended with its reason",
    items: [],
    failure: {
      code: "invalid_prompt",
      message: asText(reason) ? `${stopped}: ${reason}` : `${stopped}.`,
    },
  };
}

function changeFor(verdict: Verdict): ItemChange {
  const problem = asText(verdict.reason)?.replace(/\.$/, "") ?? "The rule matched the call";
  if (verdict.action === "keep") return { problem };
  if (verdict.action === "hide") return { problem, remedy: "it was hidden", items: [] };
  const calls = verdict.action === "replace" ? verdict.calls : undefined;
  if (!calls?.every((each) => isObject(each) && isClientCall(each))) {
    throw new TypeError("A verdict keeps, hides, refuses, or replaces by tool calls.");
  }
  return { problem, remedy: "it was replaced", items: withOwnItemIds(calls.map(asItem)) };
}
