import { patch } from "../json/lossless.js";
import { asObject, type JsonObject } from "../json/values.js";
import { envelopeOf } from "../protocol/events.js";
import { Fifo } from "./fifo.js";
import { type Item, mustWait } from "./item.js";
import { PackedEvents, type Packer } from "./packed-events.js";

interface ItemEntry {
  readonly event: JsonObject;
  readonly item: Item;
  readonly size: number;
}

interface PackedEntry {
  readonly event: PackedEvents;
  readonly item: Item;
  size: number;
}

/** A call of ordinary length is not worth packing. */
const PACK_AFTER = 128;

type Entry =
  | ItemEntry
  | PackedEntry
  | { readonly event: unknown; readonly item?: undefined; readonly size: number };

/** Adds to `due` what the client gets for an item's event. */
export type Emit = (event: JsonObject, item: Item, due: unknown[]) => void;

/** Events on their way to the client. They leave in the order in which they came. */
export class HoldQueue {
  size = 0;
  /** How many events wait as parsed objects. */
  count = 0;
  packer: Packer | undefined;
  #last: Entry | undefined;
  /** How many deltas of one item, and of one type, the queue ends with. */
  #inRow = 0;
  #rowType: unknown;
  readonly #entries = new Fifo<Entry>();
  readonly #lateAdded = new Map<Item, JsonObject>();
  readonly #overtaking: ItemEntry[] = [];

  get first(): Entry | undefined {
    return this.#entries.first;
  }

  push(entry: Entry): void {
    const { item, size } = entry;
    const event = asObject(entry.event) ?? {};
    const last = this.#last;
    const isInRow =
      item &&
      typeof event.delta === "string" &&
      item === last?.item &&
      event.type === this.#rowType;
    this.#inRow = isInRow ? this.#inRow + 1 : 0;
    this.#rowType = event.type;
    this.size += size;
    if (!item || !this.packer || this.#inRow < PACK_AFTER) return this.#add(entry);
    const packed =
      last?.event instanceof PackedEvents
        ? (last as PackedEntry)
        : { event: new PackedEvents(this.packer), item, size: 0 };
    if (packed !== last) this.#add(packed);
    packed.event.push(event);
    packed.size += size;
  }

  #add(entry: Entry): void {
    this.#entries.push((this.#last = entry));
    this.count++;
  }

  /** Puts an `added` event ahead of the item's events that are already waiting. */
  pushAhead(added: JsonObject, item: Item): void {
    this.#lateAdded.set(item, added);
  }

  /** Puts an event ahead of all that wait. None of its item's may be among them. */
  pushFirst(entry: ItemEntry): void {
    this.#overtaking.push(entry);
  }

  /** Everything up to the first event of an item that must wait, as the client gets it. */
  drain(emit: Emit): unknown[] {
    const due: unknown[] = [];
    for (const { event, item } of this.#overtaking.splice(0)) emit(event, item, due);
    for (let entry = this.first; entry; entry = this.first) {
      const { event, item } = entry;
      if (item && mustWait(item)) break;
      this.#entries.shift();
      this.size -= entry.size;
      if (--this.count === 0) this.#last = undefined;
      if (!item) {
        due.push(event);
        continue;
      }
      if (event instanceof PackedEvents) {
        due.push(event.edit((each) => emitted(emit, each, item)));
        continue;
      }
      const added = this.#lateAdded.get(item);
      this.#lateAdded.delete(item);
      if (added) emit(patch(added, envelopeOf(event)), item, due);
      emit(event, item, due);
    }
    return due;
  }
}

function emitted(emit: Emit, event: JsonObject, item: Item): unknown[] {
  const due: unknown[] = [];
  emit(event, item, due);
  return due;
}
