import type { BackendError } from "./errors.js";

/** The one code after which Codex compacts a thread. Under any other, it sends it all again. */
export const OVERFLOW_CODE = "context_length_exceeded";

/** How backends say that the input is longer than the model's context. */
const WORDINGS = [
  /maximum (context|prompt) length/,
  /(exceed\w*|greater than|longer than|larger than) .{0,40}context[ _](size|length|window)/,
  /context[ _](size|length|window)[ _](has been |was |is )?(exceed|overflow)/,
  /exceed_context_size|ContextWindowExceeded/,
  /exceeded model token limit/,
  /reduce the length of the messages/,
  /input token count.{0,40}exceeds/,
  /(prompt|input) (is )?too long/,
  /(prompt|input)\b[^.]{0,60}(exceeds|longer than) (the )?max(imum)?[ _](allowed |model )?(input )?(length|model_len)/,
  /prompt token count.{0,40}exceeds|max_prompt_tokens_exceeded/,
  /range of input length should be/,
];
const OVERFLOW = new RegExp(WORDINGS.map(({ source }) => source).join("|"), "i");

/** Some rate limits also ask for a shorter prompt, but compacting would not lift them. */
export const RATE_LIMIT = /rate[ _]limit|too[ _]many[ _]requests|per minute/i;

/** The cause comes first, and what follows may quote the request. */
const MAX_READ = 600;

export function isOverflow({ message, code, type }: BackendError): boolean {
  const words = `${code} ${type} ${message.slice(0, MAX_READ)}`;
  return OVERFLOW.test(words) && !RATE_LIMIT.test(words);
}
