// Guards a Chat Completions stream. Nothing marks the end of a call but the end of the answer, so
// from the first piece of a call on, the chunks wait for that.
import { argumentsOf, type Call, Calls, endingOfError, wordsIn } from "@callward/chat/internal";
import { patch } from "../../json/lossless.js";
import { asObject, type JsonObject, objectsIn } from "../../json/values.js";
import type { Reading, StreamReader } from "../api.js";
import type { FedText, Feed } from "../feed.js";
import { STRAY_CALL } from "./body.js";
import {
  asksForManyChoices,
  endingOf,
  looksWhole,
  ranToEnd,
  reasoningIn,
  saysDone,
  withoutNull,
} from "./calls.js";
import { type Chunk, ChunkWriter, type StreamedCall } from "./chunk-writer.js";

const TEXTS = ["content", "reasoning_content", "reasoning"];

export class ChatStream implements StreamReader {
  run: StreamReader["run"];
  readonly #feed: Feed;
  readonly #writer: ChunkWriter;
  readonly #request: JsonObject;
  readonly #assembled = new Calls();
  readonly #calls = new Map<Call, StreamedCall>();
  /** The choice as the chunk with the reason to stop had it. */
  #finish: JsonObject | undefined;
  #usage: unknown;
  #hasChoice = false;
  #hasRole = false;
  #dropsOtherChoices = false;

  constructor(feed: Feed, request: JsonObject) {
    this.#feed = feed;
    this.#writer = new ChunkWriter(feed);
    this.#request = request;
  }

  read(event: JsonObject): Reading | undefined {
    this.run = undefined;
    if (this.#feed.verdict) return undefined;
    const choices = objectsIn(event.choices);
    const choice = choices.find(({ index }) => !index);
    const delta = asObject(choice?.delta) ?? {};
    this.#usage = event.usage ?? choice?.usage ?? asObject(event.x_groq)?.usage ?? this.#usage;
    this.#hasChoice ||= choice !== undefined;
    this.#hasRole ||= Boolean(delta.role);
    if (choice) this.#writer.head = event;

    this.#feed.reasoning(reasoningIn(delta));
    const text = this.#feed.text(wordsIn(delta.content));
    const owners = objectsIn(delta.tool_calls).map((piece) => this.#add(piece, false));
    const hasStray =
      !asksForManyChoices(this.#request) &&
      this.#addStrays(choices.filter((each) => each !== choice));
    const isFinish = Boolean(choice?.finish_reason);
    if (isFinish) this.#finish ??= choice;
    const error = event.error ?? choice?.error;
    if (error) this.#close({ ...endingOfError(error) }, false);

    if (event.usage && !error && !Array.isArray(event.choices) && this.#feed.mends(...NO_CHOICES)) {
      return { isDue: () => true, write: (read) => [patch(read(), { choices: [] })] };
    }
    if (!isFinish && !error && choices.length === 1) this.#startRun(delta, owners);
    if (owners.length === 0 && !isFinish && !hasStray) return this.#readingOf(text);
    return this.#held({ text, owners, isFinish, hasStray });
  }

  end({ isDone }: { isDone: boolean }): Reading | undefined {
    const feed = this.#feed;
    const finish = this.#finish;
    if (feed.verdict) return undefined;
    if (finish) this.#close(endingOf(finish, this.#usage), ranToEnd(finish));
    if (finish || !isDone || !this.#hasChoice) return void this.#close(undefined, false);

    const last = [...this.#calls.keys()].at(-1);
    const isCut =
      last && last.fragments.length > 0 && !looksWhole({ arguments: argumentsOf(last) });
    const finish_reason = isCut ? "length" : last ? "tool_calls" : "stop";
    const verdict = this.#close(endingOf({ finish_reason }, this.#usage), !isCut);
    const isNeeded =
      feed.mends("The stream has no reason to stop", "it was given one") ||
      Boolean(verdict?.stop ?? verdict?.failure);
    return isNeeded
      ? { isDue: () => true, write: () => this.#writer.finish(finish_reason) }
      : undefined;
  }

  #add(piece: JsonObject, isStray: boolean): StreamedCall {
    const assembled = this.#assembled.add(piece, false);
    const known = this.#calls.get(assembled);
    const call = known ?? { position: this.#calls.size, first: piece };
    this.#calls.set(assembled, call);
    if (isStray) call.isMoved = true;
    else if (this.#finish && this.#feed.mends(...LATE_CALL)) call.isMoved = true;
    else if (!call.isRewritten) {
      const problem = faultIn(piece, call.position, known && assembled.id);
      call.isRewritten = problem !== undefined && this.#feed.mends(problem, REWRITTEN);
    }
    return call;
  }

  #addStrays(choices: readonly JsonObject[]): boolean {
    const pieces = choices.flatMap(({ delta }) => objectsIn(asObject(delta)?.tool_calls));
    this.#dropsOtherChoices ||= pieces.length > 0 && this.#feed.mends(...STRAY_CALL);
    if (!this.#dropsOtherChoices) return false;
    for (const piece of pieces) {
      this.#add(patch(piece, { index: -1 - Number(piece.index ?? 0) }), true);
    }
    return choices.length > 0;
  }

  /** Lets the chunks that differ from this one only in their piece of text go unparsed. */
  #startRun(delta: JsonObject, owners: readonly StreamedCall[]): void {
    const [member = "", ...others] = Object.keys(delta).filter(
      (key) => delta[key] && key !== "role",
    );
    if (others.length > 0) return;
    if (TEXTS.includes(member) && typeof delta[member] === "string") {
      const read = (piece: string): Reading | undefined => {
        if (member === "content") return this.#readingOf(this.#feed.text(piece));
        this.#feed.reasoning(piece);
        return undefined;
      };
      this.run = { member, read };
    }
    const [piece = {}] = objectsIn(delta.tool_calls);
    const { name, arguments: text } = asObject(piece.function) ?? {};
    if (owners.length !== 1 || piece.id || name || typeof text !== "string") return;
    const reading = this.#held({ owners });
    this.run = {
      member: "arguments",
      read: (next) => {
        this.#assembled.add({ index: piece.index, function: { arguments: next } }, false);
        return reading;
      },
    };
  }

  #readingOf(text: FedText | undefined): Reading | undefined {
    if (!text) return undefined;
    return {
      isDue: () => text.kept !== undefined,
      write: (event) => this.#writer.write({ text, owners: [] }, event),
    };
  }

  #held(chunk: Chunk): Reading {
    return {
      isDue: () => this.#feed.verdict !== undefined,
      write: (event) => this.#writer.write(chunk, event),
    };
  }

  /** @param ending `undefined` if the answer broke off. */
  #close(ending: JsonObject | undefined, ranToItsEnd: boolean): Feed["verdict"] {
    const feed = this.#feed;
    if (feed.verdict) return feed.verdict;
    for (const [assembled, call] of this.#calls) {
      const { id: call_id, name, extra } = assembled;
      const text = argumentsOf(assembled);
      if (text !== assembled.fragments.join("")) {
        call.isRewritten = feed.mends("A call's arguments were sent more than once", REWRITTEN);
      }
      const item = call.first.custom
        ? { type: "custom_tool_call", call_id, name, input: text }
        : withoutNull({ type: "function_call", call_id, name, arguments: text });
      call.first = patch(call.first, { extra_content: extra });
      call.fed = feed.call(item, ranToItsEnd || looksWhole(item));
    }
    this.#writer.calls = [...this.#calls.values()];
    this.#writer.lacksRole =
      Boolean(ending) && this.#hasChoice && !this.#hasRole && feed.mends(...NO_ROLE);
    if (ending) feed.finish(ending, saysDone(this.#finish ?? {}, this.#request));
    else feed.cut();
    return feed.verdict;
  }
}

const REWRITTEN = "the call was written anew";
const LATE_CALL = ["A call goes on after the reason to stop", "it was moved before that"] as const;
const NO_CHOICES = [
  "The chunk with the usage has no `choices`",
  "it was given an empty list",
] as const;
const NO_ROLE = ["The stream names no role", "it was given one"] as const;

/** @param id That of the call which the piece continues, or `undefined` if it begins one. */
function faultIn(piece: JsonObject, position: number, id: string | undefined): string | undefined {
  const { name, arguments: text } = asObject(piece.function ?? piece.custom) ?? {};
  if (piece.index !== position) return "A call has a wrong index, or none";
  if (text != null && typeof text !== "string") return "A piece of a call's arguments is no string";
  // A missing id is for `call-id` to mend.
  if (id === undefined) {
    return name && piece.type ? undefined : "A call begins with no name or type";
  }
  const isRelabelled = name === "" || (piece.id != null && piece.id !== id);
  return isRelabelled ? "A later piece of a call has a blank name, or another id" : undefined;
}
