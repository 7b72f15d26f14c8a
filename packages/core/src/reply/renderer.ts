import { patch } from "../json/lossless.js";
import type { JsonObject } from "../json/values.js";
import { isPayloadEvent, payloadEvents, payloadField } from "../tools/calls.js";
import { announcementOf, envelopeOf, ITEM_ADDED, ITEM_DONE } from "./events.js";
import { itemIn, type Slot } from "./slots.js";

/** Turns the backend's events for decided items into those that the client gets. */
export class Renderer {
  /** Set once an item is hidden or split: from then on `output_index` is ours to give. */
  isRenumbering: boolean;
  readonly #earlierWidths: ReadonlyMap<number, number>;
  readonly #indexes = new Map<Slot, number>();
  readonly #payloadsSent = new Set<Slot>();
  #nextIndex: number | undefined;

  /** @param earlierWidths How many items the client got at each position on an earlier read. */
  constructor(earlierWidths: ReadonlyMap<number, number>) {
    this.#earlierWidths = earlierWidths;
    this.isRenumbering = earlierWidths.size > 0;
  }

  render(event: JsonObject, slot: Slot): JsonObject[] {
    const isFirst = !this.#indexes.has(slot);
    const index = this.#indexes.get(slot) ?? this.#place(slot);
    const { replacement } = slot;
    if (!replacement) return [this.#at(index, event)];
    const last = replacement.at(-1);
    if (!last) return [];
    // The last call takes over the backend's events; those before it go out whole, ahead of them.
    const ahead = isFirst ? replacement.slice(0, -1) : [];
    return [
      ...ahead.flatMap((call, at) =>
        wholeCall(call, { ...envelopeOf(event), output_index: index + at }),
      ),
      ...this.#recast(event, slot, last).map((each) =>
        this.#at(index + replacement.length - 1, each),
      ),
    ];
  }

  #place(slot: Slot): number {
    const width = slot.replacement?.length ?? 1;
    let index = slot.position;
    if (this.#nextIndex === undefined) {
      for (const [position, earlier] of this.#earlierWidths) {
        if (position < slot.position) index += earlier - 1;
      }
    } else if (this.isRenumbering || index < this.#nextIndex) {
      // The second case is an item that the backend only listed, and that we stream late.
      index = this.#nextIndex;
      this.isRenumbering = true;
    }
    this.#indexes.set(slot, index);
    this.#nextIndex = index + width;
    this.isRenumbering ||= width !== 1;
    return index;
  }

  #at(index: number, event: JsonObject): JsonObject {
    return this.isRenumbering && "output_index" in event
      ? patch(event, { output_index: index })
      : event;
  }

  #recast(event: JsonObject, slot: Slot, call: JsonObject): JsonObject[] {
    const issued = itemIn(slot) ?? call;
    const field = payloadField(call);
    const keepsPayload = call.type === issued.type && call[field] === issued[field];
    if (event.type === ITEM_DONE) return [patch(event, { item: call })];
    if (event.type === ITEM_ADDED) {
      const kept = keepsPayload && { [field]: slot.announced?.[field] };
      return [patch(event, { item: patch(announcementOf(call), { ...kept }) })];
    }

    const labels = {
      item_id: call.id,
      call_id: call.call_id,
      name: call.name,
      namespace: call.namespace,
    };
    const present = Object.entries(labels).filter(
      ([key]) => key in event && (call.id || key !== "item_id"),
    );
    const relabelled = patch(event, Object.fromEntries(present));
    if (keepsPayload || !isPayloadEvent(event)) return [relabelled];
    const stem = payloadEvents(call);
    if (!stem) return [];
    if (!("delta" in event)) {
      return [
        patch(relabelled, {
          type: `${stem}.done`,
          arguments: undefined,
          input: undefined,
          [field]: call[field],
        }),
      ];
    }
    if (this.#payloadsSent.has(slot) || !call[field]) return [];
    this.#payloadsSent.add(slot);
    return [patch(relabelled, { type: `${stem}.delta`, delta: call[field] })];
  }
}

function wholeCall(call: JsonObject, at: JsonObject): JsonObject[] {
  const stem = payloadEvents(call);
  const field = payloadField(call);
  const within = { ...at, item_id: call.id };
  const payload = [
    { type: `${stem}.delta`, ...within, delta: call[field] },
    { type: `${stem}.done`, ...within, name: call.name, [field]: call[field] },
  ];
  return [
    { type: ITEM_ADDED, ...at, item: announcementOf(call) },
    ...(stem ? payload : []),
    { type: ITEM_DONE, ...at, item: call },
  ];
}
