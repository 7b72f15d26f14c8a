import { digest } from "../../json/digest.js";
import { asObject, asText, type JsonObject } from "../../json/values.js";
import { keyOf } from "../../protocol/identity.js";
import { isAnswer } from "../../protocol/outputs.js";
import { type Effect, effectOf } from "../../operations/effects.js";
import { operationOf, toolOf } from "../../operations/operation.js";
import { batchIn, isWrapper } from "../../tools/parallel.js";
import { replayKeyOf } from "../../operations/replays.js";
import { repeatDetector } from "../../operations/repeats.js";
import type { ItemChange, ItemContext, ItemPlace, ItemRule } from "../reply-rule.js";

const hidden = (problem: string): ItemChange => ({ problem, remedy: "it was hidden", items: [] });

export const dedupe: ItemRule = {
  id: "dedupe",
  summary: "Hide a side effect that the backend replays in one response, or again after a cut.",
  start(context) {
    const { catalog, seenBefore, ranBefore, effects: log } = context;
    const isAfterCut = seenBefore.size > 0 || ranBefore.size > 0;
    let hasHiddenRetry = false;
    const toolsCalled = new Set<string>();
    const callIds = new Set<unknown>();
    const isResend = repeatDetector(context);
    const effectsIn = effectReader(context);

    /** For each operation of the call, whether it is a replay. */
    function replaysIn(call: JsonObject, place: ItemPlace): boolean[] {
      const own = effectsIn(call, place);
      function* after(at: number): Generator<Effect> {
        for (const effect of own.slice(at + 1)) if (effect) yield effect;
        for (const later of place.laterCalls()) {
          for (const effect of effectsIn(...later)) if (effect) yield effect;
        }
      }
      return own.map((effect, at) => {
        const isReplay =
          effect && log.add(effect, () => ({ effects: after(at), isCut: place.isCut }));
        return isReplay === true && effect?.isListed === true;
      });
    }

    return {
      mayHideFirstCall: isAfterCut,
      mayChange(added) {
        const tool = toolOf(added, catalog);
        const mayRepeat =
          context.sideEffects(tool) !== undefined ||
          callIds.has(added.call_id) ||
          added.type !== "function_call";
        return isAfterCut || (mayRepeat && toolsCalled.has(keyOf(tool))) || isWrapper(added);
      },

      waits: (calls, place) =>
        log.needsRest(
          calls.flatMap((call) => effectsIn(call, place).flatMap((each) => each ?? [])),
        ),

      conclude: (output) =>
        hasHiddenRetry && !output.some(isAnswer)
          ? {
              problem: "The response holds nothing but calls that have run already",
              remedy: "it was failed, so that the client asks again",
              failure: {
                code: "server_error",
                message:
                  "The backend only repeated calls that had already run. callward failed the response so that it is tried again.",
              },
            }
          : undefined,

      inspect(call, place) {
        const operation = operationOf(call, context, place.document);
        const batch = batchIn(call, catalog);
        for (const each of [call, ...(batch?.calls ?? [])]) {
          if (each) toolsCalled.add(keyOf(toolOf(each, catalog)));
        }
        const callId = asText(call.call_id);
        callIds.add(callId);
        if (ranBefore.has(replayKeyOf(call, operation))) {
          hasHiddenRetry = true;
          // The same operation under a new id, later in this response, is a repeat of this one.
          replaysIn(call, place);
          return hidden("The call ran already, from a response that did not complete");
        }
        const agent = agentOf(call);
        const key = agent ? digest([agent, operation.key]) : operation.key;
        if (callId && isResend(digest([callId, key]), place.position)) {
          return hidden("The backend sent the same call twice");
        }

        const replays = replaysIn(call, place);
        if (!replays.includes(true)) return undefined;
        if (!batch) return hidden("The call repeats a side effect from earlier in the response");
        if (!replays.includes(false)) return hidden("The parallel batch only repeats side effects");
        return {
          problem: "The parallel batch repeats a side effect",
          remedy: "the repeat was removed from it",
          items: [batch.keeping(replays.map((isReplay) => !isReplay))],
        };
      },
    };
  },
};

const agentOf = (call: JsonObject): string | undefined => asText(asObject(call.agent)?.agent_name);

type Effects = readonly (Effect | undefined)[];

/** Gives the effect of each operation in a call. Reading ahead asks for a call many times. */
function effectReader(context: ItemContext): (call: JsonObject, place: ItemPlace) => Effects {
  const known = new WeakMap<JsonObject, Effects>();
  return (call, { position, issued, document }) => {
    const agent = agentOf(call);
    const batch = isWrapper(issued) ? position : undefined;
    const where = { position, batch, agent: agent && digest(agent) };
    const effects =
      known.get(call) ??
      (batchIn(call, context.catalog)?.calls ?? [call]).map(
        (each) => each && effectOf(each, where, context, document),
      );
    known.set(call, effects);
    return effects.map((effect) => effect && { ...effect, ...where });
  };
}
