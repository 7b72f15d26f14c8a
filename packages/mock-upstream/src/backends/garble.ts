// The edits from which a backend's quirks are made.
import type { Item, StreamEvent } from "@callward/fixtures";

/** Applies `change` to an event's item, or to every item in its response. */
export function mapItems(event: StreamEvent, change: (item: Item) => Item): StreamEvent {
  const { item, response } = event;
  if (item) return { ...event, item: change(item) };
  return response
    ? { ...event, response: { ...response, output: response.output.map(change) } }
    : event;
}

/** A copy without the named fields. */
export function without<T extends object>(value: T, ...fields: string[]): T {
  return Object.fromEntries(Object.entries(value).filter(([key]) => !fields.includes(key))) as T;
}
