// Tells the reply engine of a native answer's text and calls, as Responses events, and reads off what
// the rules decided. No client ever gets those events.
import { asObject, asText, type JsonObject } from "../json/values.js";
import type { OwnError } from "../problem.js";
import { isClientCall } from "../protocol/calls.js";
import { CREATED, type Failure, isTerminal, ITEM_ADDED, ITEM_DONE } from "../protocol/events.js";
import type { Reply } from "../reply/reply.js";

export interface FedText {
  readonly sent: string;
  /** Set once it is decided: what is left of the text without the markup of a call. */
  kept?: string;
}

export interface FedCall {
  readonly sent: JsonObject;
  /** Set once it is decided: the calls that the client gets in its place. */
  delivered?: readonly JsonObject[];
}

type Stop = "calls" | "done" | "limit";

/** What the rules made of an answer that has ended. */
export interface Verdict {
  /** The calls that the model wrote as text. */
  readonly made: readonly JsonObject[];
  /** Set if a rule failed the answer. */
  readonly failure?: OwnError | undefined;
  /** Set if the backend's reason to stop is no longer true: the one that is. */
  readonly stop?: Stop | undefined;
}

export interface FeedOptions {
  /** Whether `text-calls` may take markup out of the text. */
  readonly editsText: boolean;
  /** Whether a later request can continue the answer by its id. */
  readonly isStored: boolean;
  /** Reports a fault in the answer's form, and tells whether to mend it. */
  readonly mends: (problem: string, remedy: string) => boolean;
}

const UNTOLD_CALL = [
  "The reason to stop says that there is no call, and there is one",
  "it was put right",
] as const;

const FED = Symbol("fed");

export const isUnchanged = ({ sent, delivered }: FedCall): boolean =>
  delivered?.length === 1 && delivered[0] === sent;

/** Whether markup was taken out of the text. */
export const isCut = (text: FedText | undefined): text is FedText =>
  text !== undefined && text.kept !== text.sent;

/** Makes the function that gives an answer's true reason to stop, in the words of one API. */
export const reasonsNamed =
  (names: Readonly<Record<Stop, string>>) =>
  ({ stop }: Verdict, sent: unknown): unknown =>
    stop ? names[stop] : sent;

export class Feed {
  /** Set once the answer has ended, however it did. Everything is then decided. */
  verdict: Verdict | undefined;
  /** How many characters of text and calls the engine keeps. */
  size = 0;
  readonly mends: FeedOptions["mends"];
  readonly #reply: Reply;
  readonly #editsText: boolean;
  readonly #isStored: boolean;
  /** Made-up ids derive from it, and some backends give every answer the same id. */
  readonly #head = { id: crypto.randomUUID(), object: "response", output: [] };
  #storedId: string | undefined;
  #count = 0;
  #open: { readonly type: "message" | "reasoning"; text: string } | undefined;
  #undecided: FedText[] = [];
  /** The calls that have come out since the last one was decided. */
  #out: JsonObject[] = [];
  #hasSentCall = false;
  #hasDelivered = false;
  #response: JsonObject | undefined;

  constructor(reply: Reply, { editsText, isStored, mends }: FeedOptions) {
    this.#reply = reply;
    this.#editsText = editsText;
    this.#isStored = isStored;
    this.mends = mends;
    this.#push({ type: CREATED, response: { ...this.#head, status: "in_progress" } });
  }

  /** Takes the backend's id for the answer, under which its carry is kept. */
  identify(id: unknown): void {
    if (this.#isStored) this.#storedId = asText(id);
  }

  /** Gives `undefined` if the text can leave at once, and as it is. */
  text(sent: string): FedText | undefined {
    if (!this.#write("message", sent) || !this.#editsText) return undefined;
    const fed: FedText = { sent };
    const type = "response.output_text.delta";
    this.#push({ type, output_index: this.#count, delta: sent, [FED]: fed });
    if (fed.kept === sent) return undefined;
    this.#undecided.push(fed);
    return fed;
  }

  /** Reasoning is never edited, and so never waits. */
  reasoning(sent: string): void {
    this.#write("reasoning", sent);
  }

  /** Ends the message or the reasoning that is being written. */
  endText(): void {
    if (!this.#open) return;
    const { type, text } = this.#open;
    this.#open = undefined;
    const content = [{ type: type === "message" ? "output_text" : "reasoning_text", text }];
    this.#push({ type: ITEM_DONE, output_index: this.#count++, item: { type, content } });
  }

  /** @param isWhole False for a call that was cut off, which no rule completes. */
  call(call: JsonObject, isWhole: boolean): FedCall {
    this.endText();
    const sent = { ...call, status: isWhole ? "completed" : "incomplete" };
    const fed: FedCall = { sent };
    if (this.verdict) return { sent, delivered: [sent] };
    const output_index = this.#count++;
    this.#hasSentCall = true;
    this.size += asText(call.arguments ?? call.input)?.length ?? 0;
    // With no `added` event, the engine holds every call that a rule could change.
    this.#push({ type: ITEM_DONE, output_index, item: sent });
    // A value that is no event keeps its place, so this comes out once the call is decided.
    this.#push([fed]);
    return fed;
  }

  /**
   * @param ending The `status` of the response, with its reason and its `usage`.
   * @param saysDone Whether the backend's reason to stop says that there is no call to run.
   */
  finish(ending: JsonObject, saysDone = false): Verdict {
    if (this.verdict) return this.verdict;
    this.endText();
    const { status } = ending;
    const response = { ...this.#head, id: this.#storedId ?? this.#head.id, ...ending };
    this.#push({ type: `response.${String(status)}`, response });
    const made = this.#out;
    const changed = this.#response?.status === status ? undefined : this.#response;
    for (const text of this.#undecided) text.kept ??= made.length > 0 ? "" : text.sent;
    const error = asObject(changed?.error) as Failure | undefined;
    const isEmptied = this.#hasSentCall && !this.#hasDelivered;
    const hasUntold = saysDone && this.#hasDelivered && this.mends(...UNTOLD_CALL);
    const stop = made.length > 0 || hasUntold ? "calls" : isEmptied ? "done" : undefined;
    return (this.verdict = {
      made,
      failure: error && { ...error, status: error.code === "server_error" ? 503 : 400 },
      stop: changed ? "limit" : status === "completed" ? stop : undefined,
    });
  }

  /** The answer broke off. */
  cut(): void {
    if (this.verdict) return;
    this.endText();
    this.#take(this.#reply.end());
    this.verdict = { made: [] };
  }

  #write(type: "message" | "reasoning", text: string): boolean {
    if (text === "" || this.verdict) return false;
    if (this.#open?.type !== type) this.endText();
    if (!this.#open) this.#push({ type: ITEM_ADDED, output_index: this.#count, item: { type } });
    (this.#open ??= { type, text: "" }).text += text;
    this.size += text.length;
    return true;
  }

  #push(event: object): void {
    this.#take(this.#reply.push(event));
  }

  #take(due: readonly unknown[]): void {
    for (const entry of due) {
      if (Array.isArray(entry)) {
        const fed = entry[0] as FedCall;
        fed.delivered = this.#out.splice(0);
        this.#hasDelivered ||= fed.delivered.length > 0;
        continue;
      }
      const event = entry as JsonObject & { [FED]?: FedText };
      const item = asObject(event.item);
      if (event[FED]) event[FED].kept = String(event.delta);
      else if (event.type === ITEM_DONE && item && isClientCall(item)) this.#out.push(item);
      else if (isTerminal(event)) this.#response = asObject(event.response);
    }
  }
}
