import { patch } from "../json/lossless.js";
import type { JsonObject } from "../json/values.js";
import { isPayloadEvent, payloadEvents, payloadField } from "../protocol/calls.js";
import { envelopeOf, ITEM_ADDED, ITEM_DONE } from "../protocol/events.js";
import { asAdded, eventsOf } from "../protocol/item-events.js";
import { bodyOf, type Item } from "./item.js";
import type { Numbering } from "./numbering.js";

/** Turns the backend's events for an item into those of the items that the client gets for it. */
export class Emitter {
  readonly #numbering: Numbering;
  readonly #begun = new Set<Item>();
  readonly #payloadSent = new Set<Item>();

  constructor(numbering: Numbering) {
    this.#numbering = numbering;
  }

  /** Adds to `due` what the client gets for this event, which may be nothing. */
  emit(event: JsonObject, item: Item, due: unknown[]): void {
    const index = this.#numbering.indexOf(item);
    const { replacement } = item;
    if (!replacement) return void due.push(numbered(event, index));

    // The last replacement reuses the call's events. Any other is sent whole, before them.
    const continuing = replacement.at(-1);
    const ahead = this.#begun.has(item) ? [] : replacement.slice(0, -1);
    this.#begun.add(item);
    for (const [at, body] of ahead.entries()) {
      const place = { ...envelopeOf(event), output_index: (index ?? item.position) + at };
      for (const each of eventsOf(body)) due.push({ ...each, ...place });
    }
    const rewritten = continuing && this.#rewrite(event, item, continuing);
    const lastIndex = index === undefined ? undefined : index + replacement.length - 1;
    if (rewritten) due.push(numbered(rewritten, lastIndex));
  }

  /** The backend's event as one of `call`, or `undefined` if that call has no use for it. */
  #rewrite(event: JsonObject, item: Item, call: JsonObject): JsonObject | undefined {
    if (event.type === ITEM_DONE) return patch(event, { item: call });
    const issued = bodyOf(item) ?? call;
    const field = payloadField(call);
    const keepsPayload = call.type === issued.type && call[field] === issued[field];
    if (event.type === ITEM_ADDED) {
      const kept = keepsPayload ? { [field]: item.added?.[field] } : {};
      return patch(event, { item: patch(asAdded(call), kept) });
    }

    const relabelled = relabel(event, call);
    if (keepsPayload || !isPayloadEvent(event)) return relabelled;
    const stem = payloadEvents(call);
    if (!stem) return undefined;
    if (!("delta" in event)) {
      const payload = { arguments: undefined, input: undefined, [field]: call[field] };
      return patch(relabelled, { type: `${stem}.done`, ...payload });
    }
    // The first delta carries the whole new payload, and the others are dropped.
    if (this.#payloadSent.has(item) || !call[field]) return undefined;
    this.#payloadSent.add(item);
    return patch(relabelled, { type: `${stem}.delta`, delta: call[field] });
  }
}

const numbered = (event: JsonObject, index: number | undefined): JsonObject =>
  index !== undefined && "output_index" in event ? patch(event, { output_index: index }) : event;

/** Updates whichever of the call's ids and names the event repeats. */
function relabel(event: JsonObject, { id, call_id, name, namespace }: JsonObject): JsonObject {
  const labels = Object.entries({ item_id: id ?? event.item_id, call_id, name, namespace });
  return patch(event, Object.fromEntries(labels.filter(([key]) => key in event)));
}
