import { digest } from "../json/digest.js";
import { asObject, asText, type JsonObject } from "../json/values.js";
import { ITEM_ADDED, ITEM_DONE } from "./events.js";

/** One item of the backend's output. Two copies of a call may share every id, but never a slot. */
export interface Slot {
  /** Its place in the backend's output. */
  readonly position: number;
  /** The ids that the backend first gave it, by which later events are routed. */
  readonly first: { index: unknown; type: unknown; id: unknown; callId: unknown };
  /** An id that no other slot has. */
  readonly stableId: string;
  /** False for an item that only the finished response lists. */
  isStreamed: boolean;
  /** The item in its `added` event, its `done` event, and the finished response. */
  announced?: JsonObject;
  item?: JsonObject;
  listed?: JsonObject;
  /** The parsed JSON that the whole item came in. */
  document?: unknown;
  /** The deltas and event types so far, kept only while a stream rule needs them. */
  streamed: string;
  readonly eventTypes: Set<unknown>;
  /** Its events wait for a decision. */
  isHeld: boolean;
  /** What the client gets instead, if a rule changed it. */
  replacement?: readonly JsonObject[];
}

/** The most that is known of a slot's item. */
export const itemIn = (slot: Slot): JsonObject | undefined =>
  slot.item ?? slot.listed ?? slot.announced;

/** Finds the item that each event belongs to, whichever of its ids the backend left out. */
export class Slots {
  readonly all: Slot[] = [];
  responseId: string | undefined;
  readonly #open = new Set<Slot>();
  readonly #byIndex = new Map<unknown, Slot>();
  readonly #ids = new Set<string>();

  route(event: JsonObject): Slot | undefined {
    const item =
      event.type === ITEM_ADDED || event.type === ITEM_DONE ? asObject(event.item) : undefined;
    const index = typeof event.output_index === "number" ? event.output_index : undefined;
    const id = asText(item ? item.id : event.item_id);
    if (!item && index === undefined && id === undefined) return undefined;

    const callId = asText((item ?? event).call_id);
    const first = { index, type: item?.type, id, callId };
    const known = event.type === ITEM_ADDED ? undefined : this.#find(first);
    const slot = known ?? this.#create(first, true, Math.max(index ?? 0, this.#nextPosition));
    if (item && event.type === ITEM_DONE) this.#open.delete(slot);
    return slot;
  }

  /** The slot of each item that a finished response lists. An item never streamed gets a new one. */
  match(output: readonly unknown[]): (Slot | undefined)[] {
    const items = output.map(asObject);
    const matched: (Slot | undefined)[] = items.map(() => undefined);
    // Of two slots that fit, the finished one is the one that the client can run.
    const free = new Set([...this.all.filter((slot) => slot.item), ...this.all]);
    const passes: [(slot: Slot) => unknown, (item: JsonObject, at: number) => unknown][] = [
      [(slot) => slot.first.id, (item) => item.id],
      [(slot) => slot.first.callId, (item) => item.call_id],
      [(slot) => slot.position, (_, at) => at],
      [(slot) => slot.isStreamed || undefined, () => this.#startsAtTop || undefined],
    ];
    for (const [ofSlot, ofItem] of passes) {
      const waiting = new Map<unknown, Slot[]>();
      for (const slot of [...free].reverse()) {
        const list = waiting.get(ofSlot(slot));
        if (list) list.push(slot);
        else if (ofSlot(slot) !== undefined) waiting.set(ofSlot(slot), [slot]);
      }
      for (const [at, item] of items.entries()) {
        const list = item && !matched[at] ? (waiting.get(ofItem(item, at)) ?? []) : [];
        const found = list.findLastIndex((slot) => item && couldBe(slot, item));
        const [slot] = found < 0 ? [] : list.splice(found, 1);
        if (slot && free.delete(slot)) matched[at] = slot;
      }
    }
    return items.map((item, at) => {
      if (!item) return undefined;
      const first = {
        index: undefined,
        type: item.type,
        id: asText(item.id),
        callId: asText(item.call_id),
      };
      return matched[at] ?? this.#create(first, false, at);
    });
  }

  get #nextPosition(): number {
    return (this.all.at(-1)?.position ?? -1) + 1;
  }

  /** A resumed stream lacks the first items, so order alone says nothing there. */
  get #startsAtTop(): boolean {
    return this.all[0]?.position === 0;
  }

  #find({ index, type, id, callId }: Slot["first"]): Slot | undefined {
    const indexed = this.#byIndex.get(index);
    const isWholeItem = type !== undefined;
    if (indexed && this.#open.has(indexed) && indexed.first.id === id) return indexed;
    const open = [...this.#open].filter(
      ({ first }) => index === undefined || first.index === index || first.index === undefined,
    );
    return (
      open.find(({ first }) => id !== undefined && first.id === id) ??
      open.find((slot) => slot === indexed) ??
      open.find(({ first }) => first.callId !== undefined && first.callId === (callId ?? id)) ??
      // A second `done` is a second copy, but any other late event is the finished item's.
      (isWholeItem ? open.find(({ first }) => first.type === type) : (indexed ?? open.at(-1)))
    );
  }

  #create(first: Slot["first"], isStreamed: boolean, position: number): Slot {
    const own = asText(first.id);
    const prefix = first.type === "message" ? "msg" : first.type === "reasoning" ? "rs" : "fc";
    const stableId =
      own && !this.#ids.has(own)
        ? own
        : `${prefix}_${digest([this.responseId, first.callId, this.all.length])}`;
    const slot: Slot = {
      position,
      first,
      stableId,
      isStreamed,
      streamed: "",
      eventTypes: new Set(),
      isHeld: false,
    };
    this.#ids.add(stableId);
    this.all.push(slot);
    if (isStreamed) this.#open.add(slot);
    if (first.index !== undefined) this.#byIndex.set(first.index, slot);
    return slot;
  }
}

function couldBe(slot: Slot, item: JsonObject): boolean {
  const known = itemIn(slot);
  return !known || known.type === item.type;
}
