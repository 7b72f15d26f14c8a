import { patch } from "../../json/lossless.js";
import { isClientCall, isCutOff, isFinished } from "../../protocol/calls.js";
import type { StreamRule } from "../reply-rule.js";

export const terminalEvent: StreamRule = {
  id: "terminal-event",
  summary: "End with `response.completed` a stream that is whole but for that event.",
  problem: "The stream ended in good order with every item whole, but with no terminal event",
  remedy: "one was added",
  waitsForFault: true,
  terminal({ response, error, isClean, items }) {
    const output = items.flatMap(({ done }) =>
      done && isFinished(done) && !isCutOff(done) ? [done] : [],
    );
    const last = output.at(-1);
    // After reasoning or a hosted call, the answer had yet to come.
    const isAnswer = last !== undefined && (last.type === "message" || isClientCall(last));
    if (!isClean || error || output.length < items.length || !isAnswer) return undefined;
    return {
      type: "response.completed",
      response: patch(response, { status: "completed", output }),
    };
  },
};
