import { patch } from "../json/lossless.js";
import { asList, asObject, asText, isObject, type JsonObject, keepIfSame } from "../json/values.js";
import { isLooping } from "../rules/calls/loop-stop.js";
import type { BuiltInCallRule, CallContext } from "../rules/rule.js";
import type { Rulebook } from "../rules/rulebook.js";
import { isPayloadEvent } from "../tools/calls.js";
import { Docket } from "./docket.js";
import { envelopeOf, failed, ITEM_ADDED, ITEM_DONE, isTerminal } from "./events.js";
import { Judge } from "./judge.js";
import { Renderer } from "./renderer.js";
import { itemIn, type Slot, Slots } from "./slots.js";
import { StreamRepairs } from "./stream-repairs.js";

export interface MachineSetup {
  readonly rules: readonly BuiltInCallRule[];
  readonly rulebook: Rulebook;
  readonly context: CallContext;
  readonly earlierWidths: ReadonlyMap<number, number>;
  /** Told of each finished item, before any call after it is judged. */
  readonly onItem: (item: JsonObject) => void;
}

interface Queued {
  readonly event: unknown;
  readonly slot: Slot | undefined;
  readonly size: number;
}

/**
 * The stream machine for one response. Events queue behind a held call and leave in the order in
 * which they came, so a response that no rule changes comes out as the very objects that went in.
 */
export class Machine {
  readonly slots: Slots = new Slots();
  readonly judge: Judge;
  heldSize = 0;
  /** The client has already had the items before the first one that is streamed now. */
  isResumed = false;
  readonly #docket: Docket;
  readonly #renderer: Renderer;
  readonly #repairs: StreamRepairs;
  readonly #onItem: (item: JsonObject) => void;
  readonly #entered = new Set<Slot>();
  #queue: Queued[] = [];

  constructor({ rules, rulebook, context, earlierWidths, onItem }: MachineSetup) {
    this.judge = new Judge(rules, context, rulebook);
    this.#docket = new Docket(
      this.judge,
      this.slots,
      isLooping(context) || context.seenBefore.size > 0,
    );
    this.#renderer = new Renderer(earlierWidths);
    this.#repairs = new StreamRepairs(rulebook);
    this.#onItem = onItem;
  }

  get isHolding(): boolean {
    return this.#queue.length > 0;
  }

  /** Whether an event that concerns no call and no whole item would leave as it came, at once. */
  get isTransparent(): boolean {
    return !this.isHolding && !this.#renderer.isRenumbering && !this.#repairs.readsEveryEvent;
  }

  push(event: unknown, size: number): unknown[] {
    if (!isObject(event)) {
      this.#enqueue(event, undefined, size);
    } else if (isTerminal(event) && isObject(event.response)) {
      return this.#terminate(event, event.response);
    } else if (event.type === "error") {
      return [...this.end(), event];
    } else {
      const slot = this.slots.route(event);
      if (slot) this.#accept(event, slot, size);
      else this.#enqueue(event, undefined, size);
    }
    return this.#drain();
  }

  /** Passes on what arrived. A call that is only half there is never completed. */
  end(): unknown[] {
    this.#docket.close();
    return this.#drain();
  }

  /** Guards a response that came whole. */
  respond(response: JsonObject): JsonObject {
    const listed = this.#list(response, response);
    this.#close(listed);
    return this.#retell(response, listed);
  }

  #terminate(event: JsonObject, response: JsonObject): unknown[] {
    const listed = this.#list(response, event);
    for (const slot of this.slots.all) {
      if (this.isResumed && !slot.isStreamed) continue;
      for (const missing of this.#repairs.closing(slot, response)) {
        this.#accept({ ...missing, ...envelopeOf(event) }, slot, 0);
      }
    }
    this.#close(listed);
    const events = this.#drain();
    const type = this.judge.failure ? "response.failed" : event.type;
    return [...events, patch(event, { type, response: this.#retell(response, listed) })];
  }

  #accept(sent: JsonObject, slot: Slot, size: number): void {
    const isRepaired = this.#repairs.readsEveryEvent;
    if (isRepaired)
      for (const missing of this.#repairs.before(sent, slot)) this.#accept(missing, slot, 0);
    const event = isRepaired ? this.#repairs.event(sent, slot) : sent;
    if (isRepaired) {
      slot.eventTypes.add(event.type);
      if (isPayloadEvent(event) || event.type === "response.output_text.delta") {
        slot.streamed += asText(event.delta) ?? "";
      }
    }

    const item = asObject(event.item);
    const isDone = item !== undefined && event.type === ITEM_DONE;
    if (item && event.type === ITEM_ADDED) slot.announced = item;
    if (isDone) {
      Object.assign(slot, { item, document: event, streamed: "" });
      this.#onItem(item);
    }
    slot.isStreamed = true;
    if (this.#enter(slot, isPayloadEvent(event)) || isDone) this.#docket.advance(slot);
    this.#enqueue(event, slot, size);
  }

  #enter(slot: Slot, isCall: boolean): boolean {
    if (this.#entered.has(slot)) return false;
    this.#entered.add(slot);
    this.#docket.enter(slot, isCall);
    return true;
  }

  #enqueue(event: unknown, slot: Slot | undefined, size: number): void {
    this.#queue.push({ event, slot, size });
    this.heldSize += size;
  }

  #drain(): unknown[] {
    const blocked = this.#queue.findIndex(({ slot }) => slot?.isHeld);
    if (blocked === 0) return [];
    const ready = blocked < 0 ? this.#queue : this.#queue.slice(0, blocked);
    this.#queue = blocked < 0 ? [] : this.#queue.slice(blocked);
    const events: unknown[] = [];
    for (const { event, slot, size } of ready) {
      this.heldSize -= size;
      if (!slot) events.push(event);
      else for (const each of this.#renderer.render(event as JsonObject, slot)) events.push(each);
    }
    return events;
  }

  #list(response: JsonObject, document: JsonObject): (Slot | undefined)[] {
    const output = asList(response.output);
    const listed = this.slots.match(output);
    for (const [at, slot] of listed.entries()) {
      if (!slot) continue;
      slot.listed = this.#repairs.listed(output[at] as JsonObject, slot);
      if (!slot.item) slot.document = document;
    }
    return listed;
  }

  #close(listed: readonly (Slot | undefined)[]): void {
    for (const slot of listed) {
      if (slot?.listed && !slot.item) this.#onItem(slot.listed);
      if (slot) this.#enter(slot, false);
    }
    this.#docket.close();
  }

  /** The finished response, telling the story that the events told. */
  #retell(response: JsonObject, listed: readonly (Slot | undefined)[]): JsonObject {
    const sent = asList(response.output);
    const told = (slot: Slot): readonly JsonObject[] => {
      const item = slot.listed ? this.#docket.align(slot.listed, slot) : itemIn(slot);
      return slot.replacement ?? (item ? [item] : []);
    };
    const streamed = this.slots.all.filter((slot) => slot.isStreamed && (slot.listed ?? slot.item));
    const order =
      this.#renderer.isRenumbering && sent.length > 0 ? inStreamOrder(listed, streamed) : listed;
    const output = keepIfSame(
      sent,
      order.flatMap((slot, at): unknown =>
        slot ? told(slot) : order === listed ? [sent[at]] : [],
      ),
    );
    const retold = output === sent ? response : patch(response, { output });
    const repaired = this.#repairs.response(retold, sent.length > 0 ? [] : streamed.flatMap(told));
    return this.judge.failure ? failed(repaired, this.judge.failure) : repaired;
  }
}

/** The listed items with the streamed ones in the order of the stream, listed or not. */
function inStreamOrder(
  listed: readonly (Slot | undefined)[],
  streamed: readonly Slot[],
): (Slot | undefined)[] {
  const order: (Slot | undefined)[] = [];
  let next = 0;
  for (const slot of listed) {
    if (!slot?.isStreamed) order.push(slot);
    else
      do order.push(streamed[next]);
      while (next++ < streamed.length && !streamed[next - 1]?.listed);
  }
  return [...order, ...streamed.slice(next)];
}
