// A lower bound on the tokens of a prompt, without a tokenizer: no token spans two words.
import { memoized } from "../json/memoize.js";
import { asObject, asText, type JsonObject, objectsIn } from "../json/values.js";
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

const IS_ASCII_LETTER = Uint8Array.from({ length: 0x80 }, (_, code) =>
  Number(/[a-z0-9]/i.test(String.fromCharCode(code))),
);

/** Chinese and Japanese part their clauses with these. */
const isWidePunctuation = (code: number): boolean =>
  (code >= 0x3000 && code <= 0x3002) || code === 0xff0c;

/** All else beyond ASCII counts as a letter, or a vowel sign would split a word of Hindi or Thai. */
function countWords(text: string): number {
  let count = 0;
  let wasLetter = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const isLetter = code < 0x80 ? (IS_ASCII_LETTER[code] ?? 0) : Number(!isWidePunctuation(code));
    count += isLetter & ~wasLetter;
    wasLetter = isLetter;
  }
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

/** Some gateways give a quarter of the characters as their count, which short words would exceed. */
const leastIn = (text: string): number => Math.min(countWords(text), text.length / 4);

/** Templates cut what the model wrote, such as its reasoning, so only the client's text counts. */
const leastInItem = ({ type, role, content, output }: JsonObject): number =>
  role === "assistant" || type === "reasoning" ? 0 : leastIn(textIn(content ?? output));

/** Some servers keep only the top level of a schema, so nothing deeper counts. */
function leastInTools(tools: unknown): number {
  let sum = 0;
  for (const tool of objectsIn(tools)) {
    if (tool.defer_loading) continue;
    const members = tool.type === "namespace" ? objectsIn(tool.tools) : [tool];
    for (const { type, name, description, parameters, defer_loading } of members) {
      if (defer_loading || (type !== "function" && type !== "custom")) continue;
      sum += leastIn(asText(name) ?? "") + leastIn(asText(description) ?? "");
      for (const schema of Object.values(asObject(asObject(parameters)?.properties) ?? {})) {
        // Its name and its type are a token each.
        sum += 2 + leastIn(asText(asObject(schema)?.description) ?? "");
      }
    }
  }
  return sum;
}

const leastDeclaredBy = ({ tools }: JsonObject): number => leastInTools(tools);

/** The fewest tokens that a server which reads the whole request can count. */
export function leastTokens({ instructions, input, tools, tool_choice }: JsonObject): number {
  const all = objectsIn(input);
  // A compaction stands for everything before it.
  const items = all.slice(all.findLastIndex(({ type }) => type === "compaction") + 1);
  // A later list may declare the same tools again.
  const declaring = items.find(({ type }) => type === "additional_tools");
  const ofTools = Math.max(
    memoized(leastInTools, tools),
    declaring ? memoized(leastDeclaredBy, declaring) : 0,
  );
  // Under any other choice, a server may show the model only the tools that it can call.
  const offersAll = ["auto", "required"].includes(asText(tool_choice ?? "auto") ?? "");
  return items.reduce(
    (sum, item) => sum + memoized(leastInItem, item),
    leastIn(asText(instructions) ?? "") + leastIn(asText(input) ?? "") + (offersAll ? ofTools : 0),
  );
}
