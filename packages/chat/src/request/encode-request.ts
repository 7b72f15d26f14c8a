import { asksForCompaction, summaryRequest } from "../compaction.js";
import { compact, type Json, members } from "../json.js";
import { type Loss, type OnLoss, UnsupportedRequestError } from "./losses.js";
import { encodeMessages } from "./messages.js";
import { encodeTools } from "./tools.js";

/** What {@link encodeRequest} takes besides the request. */
export interface EncodeOptions {
  /** Called for each part that is left out. */
  readonly onLoss?: ((loss: Loss) => void) | undefined;
}

const RESEND = "Leave it out, and send all earlier items in `input`.";

/** Fields that need a backend which stores things, and what to send instead. */
const REFUSED = {
  previous_response_id: RESEND,
  conversation: RESEND,
  background: "Leave it out, and wait for the response or stream it.",
  prompt: "Send the prompt's text as `instructions`.",
};

/** Fields that go in another form. */
const TRANSLATED = new Set([
  ...Object.keys(REFUSED),
  ..."instructions input tools tool_choice parallel_tool_calls max_output_tokens".split(" "),
  ..."reasoning text stream stream_options".split(" "),
]);

/**
 * Hints of the Responses API, and Codex's own fields, that chat backends lack. Any other field goes
 * along as it is: it may be a gateway's, and say who is allowed to see the prompt.
 */
const LEFT_OUT = new Set([
  ..."include store metadata truncation top_logprobs max_tool_calls context_management".split(" "),
  ..."prompt_cache_options background_options multi_agent".split(" "),
  ..."client_metadata generate stream_id access_programs".split(" "),
]);

/**
 * Turns a Responses request into the body for `/chat/completions`. It takes function tools only.
 * The same history always gives the same messages, and a longer one extends them.
 *
 * @example
 * encodeRequest({ model: "m", instructions: "Be brief.", input: "Hello." });
 * // { model: "m", messages: [{ role: "system", … }, { role: "user", … }] }
 *
 * @throws {@link UnsupportedRequestError} if the request needs something that the backend stored.
 */
export function encodeRequest(
  request: object,
  options: EncodeOptions = {},
): Record<string, unknown> {
  const given = members(request);
  const sent = asksForCompaction(given) ? { ...given, ...summaryRequest(given) } : given;
  const { onLoss = () => {} } = options;
  for (const [field, cure] of Object.entries(REFUSED)) {
    if (sent[field]) throw new UnsupportedRequestError(field, cure);
  }
  reportFields(sent, onLoss);
  const { format, verbosity } = members(sent.text);
  const others = Object.entries(sent).filter(
    ([name]) => !TRANSLATED.has(name) && !LEFT_OUT.has(name),
  );
  const translated = compact({
    ...encodeTools(sent, onLoss),
    messages: encodeMessages(sent, onLoss),
    response_format: responseFormat(members(format)),
    max_tokens: sent.max_output_tokens,
    reasoning_effort: members(sent.reasoning).effort,
    verbosity,
    ...(sent.stream === true && { stream: true, stream_options: { include_usage: true } }),
  });
  return { ...compact(Object.fromEntries(others)), ...translated };
}

function responseFormat({ type, name, description, schema, strict }: Json): Json | undefined {
  if (type === "json_schema") {
    return { type, json_schema: compact({ name, description, schema, strict }) };
  }
  return type === "json_object" ? { type } : undefined;
}

/** A field that asks for nothing, or for what a chat backend does anyway, is no loss. */
function reportFields(sent: Json, onLoss: OnLoss): void {
  for (const [name, value] of Object.entries(sent)) {
    if (!LEFT_OUT.has(name)) continue;
    const asked = [value]
      .flat()
      .filter((each) => each && each !== "disabled" && each !== "reasoning.encrypted_content");
    if (asked.length > 0) onLoss({ kind: "field", name });
  }
}
