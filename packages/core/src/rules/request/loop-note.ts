import { patch } from "../../json/lossless.js";
import { asList, editObjects, type JsonObject } from "../../json/values.js";
import { identityOfCall, labelOf } from "../../protocol/identity.js";
import { textPart } from "../../protocol/outputs.js";
import { streaksIn } from "../../operations/streaks.js";
import { editingInput, type RequestRule } from "../request-rule.js";

const MIN_STREAK = 24;

export const loopNote: RequestRule = {
  id: "loop-note",
  summary: "Tell the model when one call has given the same result two dozen times running.",
  // A note depends only on the items before it, so every later request has it in the same place.
  rewrite: editingInput((input, { catalog, sideEffects, report }) => {
    if (!sideEffects || input.length < 2 * MIN_STREAK) return input;
    const counts = new Map<JsonObject, number>();
    for (const streak of streaksIn(input, MIN_STREAK, { catalog, sideEffects })) {
      for (const [at, { output }] of streak.entries()) {
        if (at + 1 >= MIN_STREAK) counts.set(output, at + 1);
      }
      const last = streak.at(-1);
      if (last) {
        report(last.output === input.at(-1) ? LOOPING : PAST, labelOf(identityOfCall(last.call)));
      }
    }
    return editObjects(input, (item) => {
      const count = counts.get(item);
      return count ? withNote(item, count) : item;
    });
  }),
};

const LOOPING = {
  problem: `One call has given the same result ${MIN_STREAK} times running or more`,
  remedy: "the model was told",
};

const PAST = {
  problem: "The history holds a loop that has ended",
  remedy: "its notes were kept for the cached prefix",
  isRoutine: true,
} as const;

function withNote(item: JsonObject, count: number): JsonObject {
  const text = `[callward: this call has now given this same result ${count} times in a row. Unless you are waiting for it to change, use the result or try something else.]`;
  const { output } = item;
  return patch(item, {
    output:
      typeof output === "string" ? `${output}\n\n${text}` : [...asList(output), textPart(text)],
  });
}
