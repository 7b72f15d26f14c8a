import { asksForCompaction, createSummaryDecoder } from "../compaction.js";
import { entries, type Json, members, parse, text } from "../json.js";
import { argumentsOf, Calls } from "./calls.js";
import {
  AT_LIMIT,
  COMPLETED,
  type Ending,
  endingOfError,
  endingOfFinish,
  failure,
  isLimit,
  usageOf,
  withheldCall,
} from "./ending.js";
import { EventWriter } from "./event-writer.js";
import { Reasoning, wordsIn } from "./reasoning.js";
import type { StreamDecoder } from "./stream-decoder.js";
import { type Split, ThinkBlock } from "./think-block.js";

/** What a decoder takes besides the answer. */
export interface DecodeOptions {
  /** The Responses request. A response repeats some of its members. */
  readonly request?: object | undefined;
  /** What the ids of the response and its items are made from. Default: a random string. */
  readonly id?: string | undefined;
  /** Called when a choice other than the first holds a call. A response has only the first. */
  readonly onOtherChoice?: (() => void) | undefined;
}

/**
 * Makes the decoder for one streamed answer from `/chat/completions`.
 *
 * @example
 * const decoder = createStreamDecoder({ request });
 * for await (const chunk of chunks) yield* decoder.push(chunk);
 * yield* decoder.end();
 */
export function createStreamDecoder(options: DecodeOptions = {}): StreamDecoder {
  const decoder = new Decoder(options);
  return asksForCompaction(members(options.request)) ? createSummaryDecoder(decoder) : decoder;
}

/** Turns a JSON answer from `/chat/completions` into a response. One with an error has failed. */
export function decodeResponse(
  answer: unknown,
  options: DecodeOptions = {},
): Record<string, unknown> {
  const decoder = createStreamDecoder(options);
  const events = [...decoder.push(answer), ...decoder.end({ isDone: true })];
  return members(events.at(-1)?.response);
}

class Decoder implements StreamDecoder {
  heldSize = 0;
  readonly #writer: EventWriter;
  readonly #calls = new Calls();
  readonly #reasoning = new Reasoning();
  readonly #think = new ThinkBlock();
  readonly #annotations: Json[] = [];
  #onOtherChoice: (() => void) | undefined;
  #head: Json;
  #phase: "new" | "started" | "over" = "new";
  /** Reasoning that came once the text had begun. It waits, since items cannot overlap. */
  #lateWords = "";
  #hasChoice = false;
  #ending: Ending | undefined;
  #nativeReason: unknown;
  #usage: unknown;

  constructor(options: DecodeOptions) {
    const { request, id = crypto.randomUUID().replaceAll("-", "") } = options;
    this.#onOtherChoice = options.onOtherChoice;
    this.#writer = new EventWriter(id);
    this.#head = headOf(members(request), id);
  }

  push(chunk: unknown): Json[] {
    if (this.#phase === "over") return [];
    const body = members(chunk);
    const choices = entries(body.choices);
    const choice = choices.find(({ index }) => !index);
    if (choices.some((other) => other !== choice && hasCall(other))) {
      this.#onOtherChoice?.();
      this.#onOtherChoice = undefined;
    }
    this.#start(body);
    this.#usage = body.usage ?? choice?.usage ?? members(body.x_groq).usage ?? this.#usage;
    if (choice) this.#read(choice);
    // MiniMax has its errors in `base_resp`, where 0 is a success.
    const { status_code: code, status_msg: message } = members(body.base_resp);
    const error =
      body.error ?? choice?.error ?? (body.object === "error" ? body : code && { message, code });
    if (error) this.#finish(endingOfError(error));
    return this.#writer.take();
  }

  end({ isDone = false }: { isDone?: boolean } = {}): Json[] {
    if (this.#phase !== "over" && (this.#ending || isDone)) {
      this.#start({});
      this.#finish(
        this.#hasChoice ? this.#lastEnding() : failure("The backend's answer has no choices."),
      );
    }
    this.#phase = "over";
    return this.#writer.take();
  }

  keepalive(): Json[] {
    if (this.#phase === "started") this.#writer.emit("keepalive");
    return this.#writer.take();
  }

  #start({ created, model }: Json): void {
    if (this.#phase !== "new") return;
    this.#phase = "started";
    const created_at = (typeof created === "number" && created) || Math.floor(Date.now() / 1000);
    this.#head = { ...this.#head, created_at, model: text(model) || this.#head.model };
    this.#writer.emit("response.created", { response: this.#head });
  }

  #read(choice: Json): void {
    // Perplexity sends both: the text so far beside each delta, and an empty delta beside an answer.
    const isFirstText = !this.#hasChoice && !members(choice.delta).content;
    const isWhole = Boolean(choice.message) && (!choice.delta || isFirstText);
    const delta = members(isWhole ? choice.message : choice.delta);
    this.#hasChoice = true;
    for (const value of Object.values(delta)) {
      if (value) {
        this.heldSize += (typeof value === "string" ? value : JSON.stringify(value)).length;
      }
    }
    this.#write({ reasoning: this.#reasoning.add(delta), text: "" });
    this.#write(this.#think.push(wordsIn(delta.content), !this.#reasoning.hasWords));
    this.#writeMessage("refusal", text(delta.refusal));
    for (const piece of entries(delta.tool_calls)) this.#calls.add(piece, isWhole);
    for (const { type, url_citation } of entries(delta.annotations)) {
      const { url, title = "", start_index = 0, end_index = 0 } = members(url_citation);
      if (url) this.#annotations.push({ type, url, title, start_index, end_index });
    }
    this.#nativeReason = choice.native_finish_reason ?? this.#nativeReason;
    const reason = text(choice.finish_reason);
    if (reason && (this.#ending ?? COMPLETED) === COMPLETED) this.#ending = endingOfFinish(reason);
  }

  #write({ reasoning, text: words }: Split): void {
    if (this.#writer.openType === "message") this.#lateWords += reasoning;
    else if (reasoning) this.#writer.write("summary_text", reasoning);
    this.#writeMessage("output_text", words);
  }

  #writeMessage(type: "output_text" | "refusal", words: string): void {
    if (!words) return;
    if (this.#writer.openType !== "message") this.#closeReasoning([]);
    this.#writer.write(type, words);
  }

  #closeReasoning(calls: readonly Json[]): void {
    const writer = this.#writer;
    const encrypted_content = this.#reasoning.take({ think: this.#think.takeBlock(), calls });
    if (encrypted_content && !writer.openType) writer.open("reasoning");
    writer.close("completed", { encrypted_content });
  }

  /** The limit may have cut the last call although the finish reason, if any, does not say so. */
  #lastEnding(): Ending {
    const last = this.#calls.all.at(-1);
    const args = last && argumentsOf(last);
    const isSuspect = isLimit(this.#nativeReason) || (!this.#ending && args !== "");
    const isCut = args !== undefined && isSuspect && parse(args) === undefined;
    const ending = (!last && withheldCall(this.#nativeReason)) || (this.#ending ?? COMPLETED);
    return isCut && ending === COMPLETED ? AT_LIMIT : ending;
  }

  #finish(ending: Ending): void {
    this.#phase = "over";
    this.#write(this.#think.end());
    this.#closeItems(ending === COMPLETED);
    const usage = this.#usage ? { usage: usageOf(members(this.#usage)) } : undefined;
    const response = { ...this.#head, ...ending, output: this.#writer.output, ...usage };
    this.#writer.emit(`response.${ending.status}`, { response });
  }

  #closeItems(isWhole: boolean): void {
    const writer = this.#writer;
    if (writer.openType === "message") {
      writer.close(isWhole ? "completed" : "incomplete", { annotations: this.#annotations });
    }
    this.#write({ reasoning: this.#lateWords, text: "" });
    // Codex runs every call that it is given, so a response that is not whole gives none.
    const calls = isWhole ? this.#calls.all : [];
    for (const [at, call] of calls.entries()) call.id ||= `${writer.newId("call")}_${at}`;
    this.#closeReasoning(calls.map(({ id, extra }) => ({ id, extra_content: extra })));
    for (const call of calls) {
      const args = argumentsOf(call);
      writer.call(call.id, call.name, /^\s*(null\s*)?$/.test(args) ? "{}" : args);
    }
  }
}

const hasCall = ({ delta, message }: Json): boolean =>
  entries(members(delta).tool_calls ?? members(message).tool_calls).length > 0;

/** A response as it begins, with the members that the API's schema requires. */
const headOf = (request: Json, id: string): Json => ({
  id: `resp_${id}`,
  object: "response",
  created_at: 0,
  status: "in_progress",
  error: null,
  incomplete_details: null,
  model: text(request.model),
  output: [],
  instructions: request.instructions ?? null,
  tools: request.tools ?? [],
  tool_choice: request.tool_choice ?? "auto",
  parallel_tool_calls: request.parallel_tool_calls ?? true,
  temperature: request.temperature ?? null,
  top_p: request.top_p ?? null,
  metadata: request.metadata ?? {},
  store: false,
});
