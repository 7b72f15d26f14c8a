// A lower bound on the tokens of a prompt, without a tokenizer: no token spans two words.
import { memoized } from "../json/memoize.js";
import { asText, type JsonObject, objectsIn } from "../json/values.js";
import { isUserMessage, textIn } from "./outputs.js";

/** A request's size, and how much of it the model read. */
export interface PromptSize {
  readonly words: number;
  readonly tokens: number;
}

/** What is known of the server's context once the model has begun to answer. */
export interface PromptLimits {
  /** In tokens. */
  readonly contextSize: number;
  /** The thread's last prompt that the model read whole. */
  readonly last?: PromptSize | undefined;
}

const WORD = /[\p{L}\p{N}]+/gu;

function countWords(text: string): number {
  let count = 0;
  while (WORD.test(text)) count++;
  return count;
}

/** Arguments do not count, since a template may print them in another form. */
const wordsInItem = ({ type, content, output }: JsonObject): number =>
  type === "reasoning" ? 0 : countWords(textIn(content ?? output));

/** The words of the instructions, messages and outputs, which every template shows the model. */
export const wordsInPrompt = ({ instructions, input }: JsonObject): number =>
  objectsIn(input).reduce(
    (sum, item) => sum + memoized(wordsInItem, item),
    countWords(asText(instructions) ?? "") + countWords(asText(input) ?? ""),
  );

/** At most how many tokens a template frees by dropping reasoning, as many do at a user's message. */
export function droppableTokens({ input }: JsonObject): number {
  const items = objectsIn(input);
  const lastAnswer = items.findLastIndex(({ role }) => role === undefined || role === "assistant");
  if (!items.slice(lastAnswer + 1).some(isUserMessage)) return 0;
  const round = items.slice(items.slice(0, lastAnswer + 1).findLastIndex(isUserMessage) + 1);
  return round
    .filter(({ type }) => type === "reasoning")
    .reduce((sum, { content, summary }) => sum + (textIn(content) || textIn(summary)).length, 0);
}
