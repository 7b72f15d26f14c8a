// Ollama drops a call that names no offered tool, and the reply is then empty. An agent takes that
// for the end of its work.
import { patch } from "../json/lossless.js";
import { asList, type JsonObject, objectsIn } from "../json/values.js";
import { isUserMessage, textPart, userMessage } from "../protocol/outputs.js";
import { offerIn } from "../text-calls/offer.js";
import type { Explanation, Rule } from "./rule.js";

/** `Turn.askAgain` runs it. */
export const askAgain: Rule = {
  id: "ask-again",
  summary:
    "Tell the model that its reply to a user's message was empty, and let it answer once more.",
};

export const EMPTY_REPLY: Explanation = {
  problem: "The reply to the user's message was empty",
  remedy: "the model was told, and asked once more",
};

/**
 * The request with a note for the model, or `undefined` if an empty reply to it is to stand.
 *
 * @param offered The request as the backend got it, which has the names that the model must use.
 */
export function withNote(sent: JsonObject, offered: JsonObject): JsonObject | undefined {
  const input = objectsIn(sent.input);
  const names = [...offerIn(offered, asList(offered.input)).keys()];
  // After a tool's output the model may rightly have nothing to add, and agents put reminders there.
  const before = input.findLast((item) => !isUserMessage(item));
  const awaitsAnswer = input.at(-1) !== before && !String(before?.type).endsWith("_output");
  // A conversation on the server would get the user's message twice, and with `n` only one choice was seen.
  const isSpared = sent.conversation || sent.generate === false || Number(sent.n) > 1;
  if (!awaitsAnswer || names.length === 0 || isSpared) return undefined;
  const note = `Your reply could not be read. The only tools are: ${names.join(", ")}. Call one of them by its exact name, or answer in words.`;
  return patch(sent, { input: [...input, userMessage([textPart(note)])] });
}
