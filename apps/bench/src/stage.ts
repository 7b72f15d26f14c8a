import { setImmediate as tick } from "node:timers/promises";
import { type StreamEvent, toSse } from "@callward/fixtures";
import type { Backend, Player } from "./backend.js";
import type { Turn } from "./clients.js";
import { eventsOf, requestOf, type Size } from "./workloads.js";

/** How a reply of `count` events is spread over time. */
type Pace = (count: number) => Player;

/** One write for each event, as a model's tokens come. */
export const oneByOne: Pace = (count) => async (send) => {
  for (let index = 0; index < count; index++) await tick(send(index));
};

/** Sets the backend's reply, and gives the turn that expects it. */
export function stageEvents(
  backend: Backend,
  request: object,
  events: readonly StreamEvent[],
  pace: Pace,
): Turn {
  const frames = events.map((event) => toSse([event]));
  const messages = events.map((event) => JSON.stringify(event));
  backend.answerWith(frames, messages, pace(events.length));
  return { body: Buffer.from(JSON.stringify(request)), messages };
}

/** The same for a healthy turn of this size, with more `fields` in its request. */
export const stageTurn = (backend: Backend, size: Size, pace: Pace, fields: object = {}): Turn =>
  stageEvents(backend, { ...requestOf(size), ...fields }, eventsOf(size), pace);
