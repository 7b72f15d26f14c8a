// Codex asks a backend that it takes for OpenAI's to compact a thread, and expects one opaque item.
// Where the backend cannot, the model writes a summary, and the item holds that.
import { isEnvelope, open, seal } from "./envelope.js";
import { entries, type Json, members, text } from "./json.js";
import type { StreamDecoder } from "./reply/stream-decoder.js";
import { failure } from "./reply/ending.js";
import { EventWriter } from "./reply/event-writer.js";

const TRIGGER = "compaction_trigger";

const userMessage = (words: string): Json => ({
  type: "message",
  role: "user",
  content: [{ type: "input_text", text: words }],
});

const ASK_FOR_SUMMARY = userMessage(
  "This conversation is about to be replaced by your summary of it. Write that summary now, for a model that will carry on the work with nothing else to go by: the user's goal and constraints, what was done and found, the files and commands that matter, and what is left to do. Call no tool.",
);

export const asksForCompaction = ({ input }: Json): boolean =>
  Array.isArray(input) && input.some((item) => members(item).type === TRIGGER);

/** The members to change in a Responses request that has a `compaction_trigger`, so that it asks for a summary. */
export function summaryRequest(request: object): Record<string, unknown> {
  const { input, tools } = members(request);
  return {
    input: entries(input).map((item) => (item.type === TRIGGER ? ASK_FOR_SUMMARY : item)),
    // The tools stay, since they are part of the cached prompt.
    ...(entries(tools).length > 0 && { tool_choice: "none" }),
  };
}

/**
 * Turns the answer to a {@link summaryRequest} into a response with one `compaction` item.
 *
 * @param inner Decodes the answer. Without one, it is Responses events or a whole response.
 */
export const createSummaryDecoder = (inner?: StreamDecoder): StreamDecoder =>
  new SummaryDecoder(inner);

class SummaryDecoder implements StreamDecoder {
  readonly #inner: StreamDecoder | undefined;
  readonly #writer = new EventWriter(crypto.randomUUID().replaceAll("-", ""));
  #head: Json | undefined;
  /** From the items as they were streamed, since some backends list none at the end. */
  #streamed = "";
  #isOver = false;

  constructor(inner: StreamDecoder | undefined) {
    this.#inner = inner;
  }

  get heldSize(): number {
    return this.#inner?.heldSize ?? this.#streamed.length;
  }

  push(chunk: unknown): Json[] {
    return this.#read(this.#inner?.push(chunk) ?? [members(chunk)]);
  }

  end(options?: { readonly isDone?: boolean }): Json[] {
    return this.#read(this.#inner?.end(options) ?? []);
  }

  keepalive(): Json[] {
    if (this.#head && !this.#isOver) this.#writer.emit("keepalive");
    return this.#writer.take();
  }

  #read(events: readonly Json[]): Json[] {
    for (const event of events) {
      if (this.#isOver) break;
      const response = members(event.type ? event.response : event);
      const status =
        /^response\.(completed|incomplete|failed)$/.exec(text(event.type))?.[1] ??
        (!event.type && response.status);
      this.#start(response);
      if (event.type === "response.output_item.done") {
        this.#streamed += wordsOf(members(event.item));
      } else if (status) this.#finish({ ...response, status });
      else if (event.type === "error" || event.error) {
        const { message, code } = members(event.error ?? event);
        this.#finish({ ...failure(text(message) || text(event.error), text(code) || undefined) });
      }
    }
    return this.#writer.take();
  }

  #start(response: Json): void {
    if (this.#head) return;
    this.#head = {
      id: this.#writer.newId("resp"),
      object: "response",
      ...response,
      status: "in_progress",
      output: [],
      usage: undefined,
    };
    this.#writer.emit("response.created", { response: this.#head });
  }

  #finish(ended: Json): void {
    const writer = this.#writer;
    const summary = (this.#streamed || entries(ended.output).map(wordsOf).join("")).trim();
    const isWhole = ended.status === "completed";
    if (isWhole && summary) {
      writer.whole("cmp", { type: "compaction", encrypted_content: seal({ summary }) });
    }
    const outcome =
      isWhole && !summary ? failure("The model wrote no summary of the conversation.") : undefined;
    const response = { ...this.#head, ...ended, ...outcome, output: writer.output };
    writer.emit(`response.${outcome?.status ?? text(ended.status)}`, { response });
    this.#isOver = true;
  }
}

const wordsOf = ({ type, content }: Json): string =>
  type === "message"
    ? entries(content)
        .map((part) => text(part.text))
        .join("")
    : "";

/**
 * Makes an input item fit for a Responses backend, which cannot read this package's envelopes. A
 * compaction becomes a message, reasoning gives `undefined`, and any other item is given back.
 */
export function withoutEnvelope(item: object): object | undefined {
  const { encrypted_content } = members(item);
  if (!isEnvelope(encrypted_content)) return item;
  const summary = text(open(encrypted_content)?.summary);
  if (!summary) return undefined;
  return userMessage(`The earlier conversation was replaced by this summary:\n\n${summary}`);
}
