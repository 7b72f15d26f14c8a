// Ollama fits a prompt to the model's context without saying so. Only `input_tokens` shows it.
import { asObject, type JsonObject } from "../../json/values.js";
import type { Failure } from "../../protocol/events.js";
import { droppableTokens, type PromptLimits, wordsInPrompt } from "../../protocol/prompt-size.js";
import type { Explanation } from "../rule.js";
import type { ItemRule } from "../reply-rule.js";

/** Code and JSON have about this many tokens to a word, at most. */
const TOKENS_PER_WORD = 3;

interface Prompt {
  readonly words: number;
  readonly droppable: number;
  readonly limits: () => PromptLimits | undefined;
}

export const cutPrompt: ItemRule<Prompt | undefined> = {
  id: "cut-prompt",
  summary: "Fail a response, and deliver none of its calls, if the server cut the prompt to fit.",
  readRequest: ({ outgoing, promptLimits: limits }) =>
    limits && { words: wordsInPrompt(outgoing), droppable: droppableTokens(outgoing), limits },
  start(_, prompt) {
    const isChecked = (): boolean => prompt?.limits() !== undefined;
    return {
      mayChange: isChecked,
      // The token count comes with the terminal event.
      waits: isChecked,
      inspect(_call, { response }) {
        const cut = prompt && findCut(prompt, response);
        return cut && { ...cut, items: [] };
      },
      conclude: (_output, response) => prompt && findCut(prompt, response),
    };
  },
};

function findCut(
  prompt: Prompt,
  response: JsonObject | undefined,
): (Explanation & { failure: Failure }) | undefined {
  const limits = prompt.limits();
  if (!limits) return undefined;
  const { contextSize } = limits;
  const count = asObject(response?.usage)?.input_tokens;
  const tokens = typeof count === "number" && count > 0 ? count : undefined;
  // Some versions keep one token free. A higher count shows that the context has since grown.
  const isFull = tokens === contextSize || tokens === contextSize - 1;
  const hasDropped = tokens ? lostMessages(prompt, tokens, limits) : prompt.words > contextSize;
  if (!isFull && !hasDropped) return undefined;
  const cure = `start Ollama with OLLAMA_CONTEXT_LENGTH=${Math.max(65_536, 2 * contextSize)} or more, or set num_ctx in the model`;
  const problem = `The server ${isFull ? "cut the prompt" : "dropped old messages"} to fit a context of ${contextSize} tokens`;
  return {
    problem: `${problem} (to mend that, ${cure})`,
    remedy: "the turn was ended",
    failure: {
      // Ollama cuts only once it has dropped every old message, so then compaction cannot help.
      code: isFull ? "invalid_prompt" : "context_length_exceeded",
      message: `${problem}, so the model did not read all of it. callward ended the turn. To go on, ${cure}.`,
    },
  };
}

/** Whether the model read fewer tokens than the prompt must have, and the context can be the cause. */
function lostMessages({ words, droppable }: Prompt, tokens: number, limits: PromptLimits): boolean {
  const { contextSize, last } = limits;
  const bases = [{ words: 0, tokens: 0 }, ...(last && last.words < words ? [last] : [])];
  return bases.some((base) => {
    const added = words - base.words;
    const least = Math.max(base.tokens - droppable, 0) + added;
    return tokens < least && base.tokens + TOKENS_PER_WORD * added >= contextSize;
  });
}
