// The parts that the doctor's requests are made of. None is a hosted tool.
import type { JsonObject } from "@callward/core/internal";
import { CODEX_PROMPT_TOKENS } from "../context-advice.js";

/** A request's body, but for the model's name. */
export interface Request extends JsonObject {
  readonly input: readonly JsonObject[];
  readonly tools?: readonly JsonObject[];
}

/** Most answers are read only for their token count. A call may follow a long thought. */
export const OUTPUT_CAP = { usual: 64, call: 2048 } as const;

/** Words so short and common that a tokenizer has one token for each. */
const TEN_TOKENS = " it is to be as we do or go on";
const filler = (tokens: number): string => TEN_TOKENS.repeat(tokens / 10);

/** Goes where the model must read it. A server may pass on a bare name, which is far shorter. */
export const PADDING = `Skip these words:${filler(200)}.`;
export const PADDING_GROWTH = 120;

export const text = (words: string): JsonObject => ({ type: "input_text", text: words });

export const message = (role: string, ...content: JsonObject[]): JsonObject => ({
  type: "message",
  role,
  content,
});

/** More than the marker that Ollama leaves of an image for a model with no vision. */
export const IMAGE_GROWTH = 32;

/** A black PNG, 384 pixels square. */
export const IMAGE = {
  type: "input_image",
  detail: "auto",
  image_url:
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAYAAAAGACAAAAACBrOpjAAAApUlEQVR42u3BAQ0AAADCoPdP7ewBFAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAN0GeAAFWM8EuAAAAAElFTkSuQmCC",
};

export const PARAMETERS = {
  type: "object",
  properties: { query: { type: "string" } },
  required: ["query"],
  additionalProperties: false,
};

export const functionTool = (name: string, description: string): JsonObject => ({
  type: "function",
  name,
  description,
  strict: false,
  parameters: PARAMETERS,
});

export const QUESTION = text("Answer with the word OK.");

/** The least that a Responses API takes. */
export const HELLO: Request = {
  stream: true,
  store: false,
  max_output_tokens: OUTPUT_CAP.usual,
  input: [message("user", QUESTION)],
};

/** A first tool brings the template's preamble with it, so other tools are measured from here. */
export const ONE_TOOL: Request = { ...HELLO, tools: [functionTool("look_up", "Looks a word up.")] };

export const ASK_FOR_CALL: Request = {
  ...ONE_TOOL,
  max_output_tokens: OUTPUT_CAP.call,
  // Words before a call are what some servers lose, but a weak model told to say them may stop there.
  input: [
    message("user", text('Call the tool look_up with the query "otter". You may say so first.')),
  ],
};

export const LONG_TOKENS: number = CODEX_PROMPT_TOKENS;

// One message, since Ollama drops whole earlier ones before it cuts any.
const long = (end: string): Request => ({
  ...HELLO,
  input: [message("user", text(`Answer with the word OK.${filler(LONG_TOKENS)}${end}`))],
});

/** A prompt of the size of Codex's, and the same with more at its end. */
export const LONG = long("");
export const LONGER = long(` ${PADDING}`);
