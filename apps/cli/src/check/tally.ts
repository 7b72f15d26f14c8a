import type { ApiName } from "@callward/core";
import {
  asList,
  asObject,
  asText,
  isTerminal,
  type JsonObject,
  objectsIn,
} from "@callward/core/internal";
import { eventsIn, objectIn } from "../lenient.js";

/** Whether an output item is a call, to a tool of the client's or a hosted one. */
export const isCall = (item: unknown): boolean =>
  asText(asObject(item)?.type)?.endsWith("_call") ?? false;

/** A stream may show a call as added, as done, in its last event, or in all three. */
interface Sightings {
  added: number;
  done: number;
  listed: number;
  isOver: boolean;
}

/** Counts what the guard was shown, before it hid anything. */
export class Tally {
  requests = 0;
  responses = 0;
  calls = 0;
  /** The latest response of each `stream_id`. */
  readonly #lanes = new Map<unknown, Sightings>();

  get total(): number {
    return this.requests + this.responses;
  }

  /** @param api The one in which the guard read the body. */
  addBody(bytes: Uint8Array, api: ApiName): void {
    const whole = objectIn(bytes);
    const parts = whole ? [whole] : eventsIn(bytes);
    if (api === "chat") this.#addChatAnswer(parts);
    else if (api === "messages") this.#addMessagesAnswer(parts);
    else if (!whole) for (const event of parts) this.#addEvent(event);
    else if (whole.object === "response" || Array.isArray(whole.output)) {
      this.addResponse(asList(whole.output).filter(isCall).length);
    }
    this.endStream();
  }

  addResponse(calls: number): void {
    this.responses++;
    this.calls += calls;
  }

  /** From either side. */
  addSocketMessage(bytes: Uint8Array): void {
    const message = objectIn(bytes) ?? {};
    if (message.type === "response.create") this.requests++;
    else this.#addEvent(message);
  }

  endStream(): void {
    this.#lanes.clear();
  }

  #addEvent(event: JsonObject): void {
    const { type, stream_id, item, response } = event;
    if (!asText(type)?.startsWith("response.") || /^response\.(steer|inject)/.test(String(type))) {
      return;
    }
    let seen = this.#lanes.get(stream_id);
    if (!seen || type === "response.created" || (seen.isOver && !isTerminal(event))) {
      seen = { added: 0, done: 0, listed: 0, isOver: false };
      this.#lanes.set(stream_id, seen);
      this.responses++;
    }
    const before = Math.max(seen.added, seen.done, seen.listed);
    if (type === "response.output_item.added" && isCall(item)) seen.added++;
    if (type === "response.output_item.done" && isCall(item)) seen.done++;
    if (isTerminal(event)) {
      seen.listed = Math.max(seen.listed, asList(asObject(response)?.output).filter(isCall).length);
      seen.isOver = true;
    }
    this.calls += Math.max(seen.added, seen.done, seen.listed) - before;
  }

  #addMessagesAnswer(parts: readonly JsonObject[]): void {
    const blocks = parts.flatMap((part) => objectsIn(part.content ?? [part.content_block]));
    const isMessage = parts.some(({ type }) => type === "message" || type === "message_start");
    if (isMessage) this.addResponse(blocks.filter(({ type }) => type === "tool_use").length);
  }

  /** Of the chunks of a call, the first has its name. */
  #addChatAnswer(chunks: readonly JsonObject[]): void {
    const choices = chunks.flatMap((chunk) => asList(chunk.choices)).map(asObject);
    const calls = choices.flatMap((each) =>
      asList(asObject(each?.delta ?? each?.message)?.tool_calls),
    );
    const named = calls.filter((call) => asObject(asObject(call)?.function)?.name);
    if (choices.length > 0) this.addResponse(named.length);
  }
}
