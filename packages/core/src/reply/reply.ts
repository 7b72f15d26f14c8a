import type { Carry } from "../carry.js";
import type { Packer } from "./packed-events.js";

/**
 * Guards what comes back for one request. Give it either each event with {@link Reply.push}, or
 * the whole response with {@link Reply.respond}. Whatever no rule changed comes out as the very
 * object that went in, so `===` tells you when the original bytes can be forwarded.
 */
export interface Reply {
  /**
   * Takes the next event, and gives those that are now due to the client. A value that is not an
   * event (a comment, text that is not JSON) keeps its place among the others. An edited event is
   * a shallow copy, so a symbol-keyed member tells you which frame it came from.
   *
   * @param size What the event counts for in {@link Reply.heldSize}, such as its length in bytes.
   * @param name The `event` field of its SSE frame, which serves if the event has no `type`.
   */
  push<Event>(event: Event, size?: number, name?: string): Event[];
  /**
   * Call when the stream ends, however it ends. Gives the events that were still held.
   *
   * @param options.isClean The body ended in good order, so a rule may add its terminal event.
   * @param options.isDone The backend sent `[DONE]`, which is enough for that with no profile too.
   */
  end<Event = unknown>(options?: {
    readonly isClean?: boolean;
    readonly isDone?: boolean;
  }): Event[];
  /** Guards the body of an error that came in place of a response. If its code is now `context_length_exceeded`, send it as a 400. */
  refuse<Body>(body: Body, status?: number): Body;
  /** Guards a response that came as one JSON document. */
  respond<Response>(response: Response): Response;
  /**
   * Whether the event with this JSON text may go straight to the client without being parsed or
   * pushed. That holds for nearly all text and reasoning deltas. Ask once for each event, and do not
   * push one that is ignored: the reply has noted its text.
   */
  ignores(eventText: string): boolean;
  /**
   * Gives a `response.failed` event to end the stream with. Nothing comes out after it.
   *
   * @param code By default one after which Codex does not try again.
   */
  fail(message: string, code?: "invalid_prompt" | "server_error"): object;
  /** From now on, a long row of held deltas is kept as bytes, and comes out as one {@link PackedEvents}. */
  packWith(packer: Packer): void;
  /** How many events are held as parsed objects. */
  readonly heldCount: number;
  /**
   * Takes the client's `response.inject` message for a hosted multi-agent response on a WebSocket,
   * and gives the one to send: it answers each call as the backend issued it.
   */
  inject<Message extends object>(message: Message): Message;
  /**
   * Such a response waits for the output of a hidden call too. Call this after each `push`, and
   * send the `response.inject` message that it gives, if any, to the backend.
   */
  takeInjection(): object | undefined;
  /** The sum of the sizes of the events that are held now. */
  readonly heldSize: number;
  /**
   * A hash of each side effect that has come out so far. Store them before you pass the events on,
   * and until a response completes give them to the thread's next turn as `delivered`.
   */
  readonly delivered: readonly string[];
  /** The response as the client last saw it; its `status` tells whether it is finished. */
  readonly response: object | undefined;
  /** That response's `usage` as the backend gave it, before a rule filled in what it lacked. */
  readonly usage: object | undefined;
  /** What to keep for the next request of the chain, or a later read of this response. */
  carry(): Carry;
}
