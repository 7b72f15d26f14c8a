// Turns calls that were written as text into ordinary calls. It runs first, so the later stages need
// not know of them. Text waits only while it may be the start of such a call.
import { digest } from "../json/digest.js";
import { patch } from "../json/lossless.js";
import {
  asList,
  asObject,
  asText,
  editObjects,
  isObject,
  type JsonObject,
  objectsIn,
} from "../json/values.js";
import { RECOVERED_PREFIX } from "../protocol/calls.js";
import { envelopeOf, isError, isTerminal, ITEM_ADDED, ITEM_DONE } from "../protocol/events.js";
import { eventsOf } from "../protocol/item-events.js";
import { PART_EVENTS } from "../protocol/parts.js";
import { Scanner } from "../text-calls/scanner.js";
import { Fifo } from "./fifo.js";

export interface Entry {
  readonly event: unknown;
  readonly size: number;
  /** For an event with text: how long the message's text is with it. */
  readonly end?: number | undefined;
}

/** Gives the calls that the last message's text ends with, as items with no ids. */
type FindCalls = (message: Scanner, output: readonly JsonObject[]) => readonly JsonObject[];

const DELTA = "response.output_text.delta";

export class TextFilter {
  heldSize = 0;
  /** Whether a call has been made from text. */
  hasCalls = false;
  readonly fixes: boolean;
  readonly #findCalls: FindCalls;
  readonly #turn: number;
  readonly #held = new Fifo<Entry>();
  #scanner = new Scanner();
  /** A message or a part has begun, and none of its text has come yet. */
  #isFresh = true;
  #done: JsonObject[] = [];
  #nextIndex = 0;

  /** @param turn Tells this turn from the others of its thread, should their responses share an id. */
  constructor(findCalls: FindCalls, fixes: boolean, turn: number) {
    this.#findCalls = findCalls;
    this.fixes = fixes;
    this.#turn = turn;
  }

  get heldCount(): number {
    return this.#held.length;
  }

  get firstHeld(): unknown {
    return this.#held.first?.event;
  }

  /** Takes a text delta in place of `push`, if nothing waits and no marker can begin in it. */
  passes(delta: string): boolean {
    return !this.fixes || (!this.#isFresh && !this.#held.first && this.#scanner.skips(delta));
  }

  push(event: unknown, size: number): Entry[] {
    const body = asObject(event) ?? {};
    if (isError(body)) return [...this.end(), { event, size }];
    if (isTerminal(body)) return this.#finish(body, size);
    const { due, end } = this.#read(body);
    this.#held.push({ event, size, end });
    this.heldSize += size;
    return [...due, ...this.#release(this.fixes ? this.#scanner.plainLength : Infinity)];
  }

  /** Gives what was held, as it came. */
  end(): Entry[] {
    this.#scanner = new Scanner();
    this.#isFresh = true;
    return this.#release(Infinity);
  }

  /** For a response that came as a whole. */
  respond(response: JsonObject): JsonObject {
    this.end();
    return this.#recover(response).response;
  }

  #read(event: JsonObject): { due: Entry[]; end?: number } {
    const { type, output_index: index } = event;
    const item = asObject(event.item);
    if (typeof index === "number") this.#nextIndex = Math.max(this.#nextIndex, index + 1);
    if (type === ITEM_DONE && item) this.#done.push(item);
    const begins =
      type === ITEM_ADDED ? item?.type === "message" : type === `${PART_EVENTS.content}.added`;
    this.#isFresh ||= begins && asObject(event.part)?.type !== "reasoning_text";
    // A backend that sends no deltas shows the text only when it is done.
    const text = type === DELTA ? asText(event.delta) : this.#isFresh && wholeTextIn(event);
    if (!text || (!this.fixes && type !== ITEM_DONE)) return { due: [] };
    if (this.#isFresh && text.trim() === "" && this.#scanner.tail) return { due: [] };
    const due = this.#isFresh ? this.end() : [];
    this.#isFresh = false;
    const scanner = this.#scanner;
    scanner.push(text);
    return { due, end: scanner.plainLength + scanner.tail.length };
  }

  /** Everything before the first event with text past this length. */
  #release(plainLength: number): Entry[] {
    const due: Entry[] = [];
    for (
      let entry = this.#held.first;
      entry && (entry.end ?? 0) <= plainLength;
      entry = this.#held.first
    ) {
      this.#held.shift();
      this.heldSize -= entry.size;
      due.push(entry);
    }
    return due;
  }

  #finish(event: JsonObject, size: number): Entry[] {
    const sent = asObject(event.response);
    const { response, calls, cut } = this.#recover(
      event.type === "response.completed" ? (sent ?? {}) : { status: "failed" },
    );
    const { plainLength } = this.#scanner;
    const first = Math.max(this.#nextIndex, asList(sent?.output).length);
    const held = this.end();
    this.#done = [];
    this.#nextIndex = 0;
    if (calls.length === 0) return [...held, { event, size }];
    const made = calls.flatMap((call, at) =>
      eventsOf(call).map((each) => ({ ...each, ...envelopeOf(event), output_index: first + at })),
    );
    const events = [
      ...held.flatMap((entry) => withoutMarkup(entry, plainLength, cut)),
      ...made,
      patch(event, { response }),
    ];
    return events.map((each) => ({ event: each, size: 0 }));
  }

  #recover(response: JsonObject): { response: JsonObject; calls: JsonObject[]; cut: Cut } {
    const listed = asList(response.output);
    const output = listed.length > 0 ? objectsIn(listed) : this.#done;
    const scanner = this.#scanner;
    if (scanner.isBlank) {
      scanner.push(output.map(lastTextIn).findLast((text) => text?.trim()) ?? "");
    }
    const seed = [response.id, response.created_at, this.#turn];
    const isCompleted = (response.status ?? "completed") === "completed";
    const found = isCompleted ? this.#findCalls(scanner, output) : [];
    const calls = (this.fixes ? found : []).map((call, at) => {
      // The ids differ between turns, and not between two reads of one response.
      const hash = digest([seed, at, call.arguments]);
      return { id: `fc_${hash}`, ...call, call_id: RECOVERED_PREFIX + hash, status: "completed" };
    });
    const cut = cutter(scanner.tail.trim());
    if (calls.length === 0) return { response, calls, cut };
    this.hasCalls = true;
    const last = listed.findLastIndex((item) => isObject(item) && lastTextIn(item)?.trim());
    const items = editObjects(listed, (item, at) => (at === last ? cutItem(item, cut) : item));
    // A backend that lists nothing here gets the calls listed with the rest, by another rule.
    return {
      response: listed.length > 0 ? patch(response, { output: [...items, ...calls] }) : response,
      calls,
      cut,
    };
  }
}

const lastTextIn = (item: JsonObject): string | undefined =>
  item.type === "message" ? asText(objectsIn(item.content).at(-1)?.text) : undefined;

function wholeTextIn({ type, text, part, item }: JsonObject): string | undefined {
  if (type === "response.output_text.done") return asText(text);
  if (type === ITEM_DONE) return lastTextIn(asObject(item) ?? {});
  const isText = type === `${PART_EVENTS.content}.done` && asObject(part)?.type === "output_text";
  return isText ? asText(asObject(part)?.text) : undefined;
}

/** Takes the markup off the end of whatever has a `text`. */
type Cut = (holder: JsonObject) => JsonObject;

const cutter =
  (markup: string): Cut =>
  (holder) => {
    const text = asText(holder.text)?.trimEnd();
    return markup && text?.endsWith(markup)
      ? patch(holder, { text: text.slice(0, -markup.length) })
      : holder;
  };

const cutItem = (item: JsonObject, cut: Cut): JsonObject =>
  item.type === "message" && Array.isArray(item.content)
    ? patch(item, { content: editObjects(item.content, cut) })
    : item;

function withoutMarkup({ event, end = 0 }: Entry, plainLength: number, cut: Cut): unknown[] {
  if (!isObject(event)) return [event];
  const { type, delta, part, item } = event;
  if (type === DELTA && typeof delta === "string") {
    const kept = delta.slice(0, Math.max(plainLength - (end - delta.length), 0));
    return kept && end > 0 ? [patch(event, { delta: kept })] : [];
  }
  if (type === "response.output_text.done") return [cut(event)];
  const isText = isObject(part) && part.type === "output_text";
  return [
    patch(event, {
      part: isText ? cut(part) : part,
      item: isObject(item) ? cutItem(item, cut) : item,
    }),
  ];
}
