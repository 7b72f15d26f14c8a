import { linkToDocument, patch } from "../json/lossless.js";
import {
  asList,
  asObject,
  isObject,
  type JsonObject,
  keepIfSame,
  objectsIn,
} from "../json/values.js";
import { isClientCall } from "../protocol/calls.js";
import {
  envelopeOf,
  failed,
  incomplete,
  isTerminal,
  ITEM_ADDED,
  ITEM_DONE,
} from "../protocol/events.js";
import { Emitter } from "./emitter.js";
import { type Emit, HoldQueue } from "./hold-queue.js";
import { ItemQueue } from "./item-queue.js";
import type { ItemRules } from "./item-rules.js";
import type { ItemTracker } from "./item-tracker.js";
import { bodyOf, type Item, mustWait } from "./item.js";
import { inStreamOrder, matchOutput, type OutputEntry } from "./match-output.js";
import { Numbering } from "./numbering.js";
import type { StreamRules } from "./stream-rules.js";
import { TextFirst } from "./text-first.js";

export interface ResponseSetup {
  readonly tracker: ItemTracker;
  readonly itemRules: ItemRules;
  readonly streamRules: StreamRules;
  /** How many items the client got at each position on an earlier read, where that was not one. */
  readonly earlierWidths: ReadonlyMap<number, number>;
  /** Told of each finished item, before the rules see any item after it. */
  readonly onItem: (body: JsonObject) => void;
}

/**
 * Guards one response. Each event is matched to its item, repaired by the stream rules, and queued
 * until the item rules have decided on that item. If no rule changes anything, the objects that
 * come out are the very ones that went in.
 */
export class ResponseGuard {
  readonly tracker: ItemTracker;
  readonly itemRules: ItemRules;
  readonly held: HoldQueue = new HoldQueue();
  /** The client has already had the events before the first one that comes now. */
  isResumed = false;
  readonly streamRules: StreamRules;
  readonly #textFirst = new TextFirst();
  readonly #onItem: (body: JsonObject) => void;
  readonly #items: ItemQueue;
  readonly #numbering: Numbering;
  readonly #emitter: Emitter;

  constructor({ tracker, itemRules, streamRules, earlierWidths, onItem }: ResponseSetup) {
    this.tracker = tracker;
    this.itemRules = itemRules;
    this.streamRules = streamRules;
    this.#onItem = onItem;
    this.#items = new ItemQueue(itemRules);
    this.#numbering = new Numbering(itemRules.fixesCalls ? earlierWidths : new Map());
    this.#emitter = new Emitter(this.#numbering);
  }

  /** Gives the events that are now due to the client. */
  push(event: unknown, size: number): unknown[] {
    if (!isObject(event)) {
      this.held.push({ event, size });
    } else if (isTerminal(event) && isObject(event.response)) {
      return this.#pushTerminal(event, event.response);
    } else if (isTerminal(event) || event.type === "error") {
      return [...this.end(), event];
    } else {
      // A resumed stream lacks its first items, so counting them would go wrong.
      this.tracker.numbersItems =
        !this.isResumed && this.streamRules.numbersItem(this.tracker.items.length === 0);
      const item = this.tracker.itemOf(event);
      if (item && !this.isResumed) this.streamRules.watch(event, item);
      if (item) this.#pushItemEvent(event, item, size);
      else this.held.push({ event, size });
    }
    return this.held.drain(this.#emit);
  }

  /** Gives what was still held. A call that waits for more stays back if the client can resume. */
  end({ isResumable = false } = {}): unknown[] {
    this.#textFirst.end();
    if (!isResumable || !this.#items.isWaiting) this.#items.end();
    return this.held.drain(this.#emit);
  }

  /** Guards a response that came as a whole, in `document`. */
  respond(response: JsonObject, document: JsonObject = response): JsonObject {
    const entries = this.#readOutput(response, document);
    this.#endItems(entries, response, ranToEnd(response));
    return this.#withOutput(response, entries);
  }

  /** The last changes to a finished response: those of the stream rules, and a rule's verdict. */
  finish(response: JsonObject, asStreamed: readonly JsonObject[] = []): JsonObject {
    const repaired = this.streamRules.response(response, asStreamed);
    const { failure, incomplete: reason } = this.itemRules;
    if (failure) return failed(repaired, failure);
    if (!ranToEnd(repaired)) return repaired;
    if (reason) return incomplete(repaired, reason);
    const output = this.tracker.items.flatMap(
      (item) => item.replacement ?? item.listed ?? bodyOf(item) ?? { type: "unknown" },
    );
    const verdict = this.itemRules.conclude(output, repaired);
    return verdict ? failed(repaired, verdict) : repaired;
  }

  /** @param isClosing Whether a rule added the event because the response has ended. */
  #pushItemEvent(sent: JsonObject, item: Item, size: number, isClosing = false): void {
    // On a resumed stream, an item's first events are not missing: the client has had them.
    const missing = this.isResumed ? [] : this.streamRules.before(sent, item);
    for (const event of missing) this.#pushItemEvent(event, item, 0, isClosing);
    const event = this.streamRules.event(sent, item);
    if (!event) return;

    const body = asObject(event.item);
    const input = (body && INPUTS.get(event.type)) ?? "delta";
    const comesLate = input === "added" && item.isStreamed && !item.added && mustWait(item);
    if (body && input === "added") item.added = body;
    if (body && input === "done") {
      Object.assign(item, { done: body, document: event, deltas: "" });
      // The terminal event may come to list this item, and must not round its numbers.
      linkToDocument(body, event);
      this.#onItem(body);
    }
    const isFirst = !item.isStreamed;
    if (isFirst) this.#items.start(item, event);
    item.isStreamed = true;
    this.#items.push(item, input === "done");
    if (!isClosing) this.#textFirst.push(item, isFirst, this.held.first !== undefined);
    if (!isClosing && this.streamRules.finishesTextFirst) this.#textFirst.holdBack(item);
    if (comesLate) this.held.pushAhead(event, item);
    else if (isClosing && this.#textFirst.overtakes(item)) {
      this.held.pushFirst({ event, item, size });
    } else this.held.push({ event, item, size });
  }

  readonly #emit: Emit = (event, item, due) => {
    const isLate = event.type === ITEM_ADDED && item.done !== undefined;
    this.#emitter.emit(isLate ? this.streamRules.repair(event, item) : event, item, due);
  };

  #pushTerminal(event: JsonObject, response: JsonObject): unknown[] {
    const isCompleted = event.type === "response.completed" && ranToEnd(response);
    const entries = this.#readOutput(response, event);
    const late = this.isResumed ? [] : listedOnly(entries);
    for (const item of [...this.tracker.items.filter((each) => each.isStreamed), ...late]) {
      for (const missing of this.streamRules.closing(item, isCompleted)) {
        this.#pushItemEvent({ ...missing, ...envelopeOf(event) }, item, 0, true);
        // The added event may be the first repair, after which the rules do more.
        item.listed &&= this.streamRules.listed(item.listed, item);
      }
    }
    this.#endItems(entries, response, isCompleted);
    const due = this.held.drain(this.#emit);

    // `output` must list each item at the `output_index` that its events had.
    const streamed = this.tracker.items.filter(
      (item) => item.isStreamed && (item.listed ?? item.done),
    );
    const hasMoved = this.#numbering.isActive || late.some((item) => item.isStreamed);
    const asStreamed = this.#withOutput(response, inStreamOrder(entries, streamed));
    const listed =
      hasMoved && entries.length > 0 ? asStreamed : this.#withOutput(response, entries);
    const finished = this.finish(listed, objectsIn(asStreamed.output));
    const type =
      finished.status === response.status ? event.type : `response.${String(finished.status)}`;
    return [...due, patch(event, { type, response: finished })];
  }

  #readOutput(response: JsonObject, document: JsonObject): OutputEntry[] {
    const entries = matchOutput(asList(response.output), this.tracker);
    for (const { value, item } of entries) if (item && isObject(value)) item.listed = value;
    if (!this.isResumed) this.streamRules.watchEnd(response, this.tracker.items);
    for (const { value, item } of entries) {
      if (!item || !isObject(value)) continue;
      item.listed = this.streamRules.listed(value, item);
      if (!item.done) item.document = document;
    }
    return entries;
  }

  #endItems(entries: readonly OutputEntry[], response: JsonObject, isCompleted: boolean): void {
    const listed = entries.flatMap(({ item }) => item ?? []);
    for (const item of listed) if (item.listed && !item.done) this.#onItem(item.listed);
    for (const { position, state, listed: body } of listed.length > 0 ? this.tracker.items : []) {
      if (!body && state === "decided") this.itemRules.effects.unlisted.add(position);
    }
    this.#textFirst.end();
    this.#items.end({ listed, response, isCompleted });
  }

  /** What the client gets in the item's place. */
  #delivered(item: Item): readonly JsonObject[] {
    if (item.replacement) return item.replacement;
    const body = item.listed ? this.itemRules.align(item.listed, item) : bodyOf(item);
    return body ? [body] : [];
  }

  #withOutput(response: JsonObject, entries: readonly OutputEntry[]): JsonObject {
    const sent = asList(response.output);
    const output = entries.flatMap(({ value, item }): unknown =>
      item ? this.#delivered(item) : [value],
    );
    return keepIfSame(sent, output) === sent ? response : patch(response, { output });
  }
}

const INPUTS = new Map<unknown, "added" | "done">([
  [ITEM_ADDED, "added"],
  [ITEM_DONE, "done"],
]);

const ranToEnd = (response: JsonObject): boolean =>
  (response.status ?? "completed") === "completed";

/**
 * The items that the backend listed but never streamed, and that can still be streamed. That puts
 * an item last, which would part reasoning from the item after it, so only a call may be moved.
 */
function listedOnly(entries: readonly OutputEntry[]): Item[] {
  const lastStreamed = entries.findLastIndex(({ item }) => item?.isStreamed);
  return entries.flatMap(({ item }, at) =>
    item?.listed && !item.isStreamed && (at > lastStreamed || isClientCall(item.listed))
      ? [item]
      : [],
  );
}
