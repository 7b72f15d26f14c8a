// The hooks that a rule can have on a reply.
import type { Agent } from "../agents/agent.js";
import type { CarryState } from "../carry.js";
import type { JsonObject } from "../json/values.js";
import type { Failure } from "../protocol/events.js";
import type { Parts } from "../protocol/parts.js";
import type { PromptLimits } from "../protocol/prompt-size.js";
import type { Scanner } from "../text-calls/scanner.js";
import type { EffectLog } from "../operations/effect-log.js";
import type { Toolset } from "../operations/operation.js";
import type { SeenKeys } from "../operations/repeats.js";
import type { Explanation, Rule } from "./rule.js";

/** What the rules share while they work on one response. */
export interface ItemContext extends Toolset, SeenKeys {
  /** The side effects that the client ran from an earlier response that did not complete. */
  readonly ranBefore: ReadonlySet<string>;
  readonly effects: EffectLog;
}

/** Where an item stands. */
export interface ItemPlace {
  readonly responseId: string | undefined;
  /** Its position in the backend's output. */
  readonly position: number;
  /** The parsed event or response that holds it. */
  readonly document: unknown;
  /** The item as the backend sent it. Earlier rules may have changed or split it. */
  readonly issued: JsonObject;
  /** Whether no other call has come after this one so far. */
  readonly isLastCall: boolean;
  /** The finished response, if the item has waited for it and it came. */
  readonly response: JsonObject | undefined;
  /** Whether the response has ended early, so that calls may be missing. */
  readonly isCut: boolean;
  /** The whole calls after this one, as this rule will see them. All of them only if it `waits`. */
  laterCalls(): Iterable<readonly [JsonObject, ItemPlace]>;
}

export interface ItemChange extends Explanation {
  /** What takes the item's place: nothing, to hide it. Left out, the item stays. */
  readonly items?: readonly JsonObject[];
  /** Fails the response, and hides every later call: a client would run it all the same. */
  readonly failure?: Failure;
  /** Makes a completed response incomplete, for this reason. */
  readonly incomplete?: string;
}

/** What a rule finds in a response that the backend completed. */
interface Conclusion extends Explanation {
  /** Fails the response. */
  readonly failure?: Failure;
}

/** What a rule can read before the reply begins. */
interface SentRequest extends Toolset {
  /** As the client sent it. */
  readonly request: JsonObject;
  /** As the backend got it. */
  readonly outgoing: JsonObject;
  readonly carry: CarryState | undefined;
  /** Whether the rule is in `fix` mode. */
  readonly fixes: boolean;
  /** Gives what is known of the server's context, once the backend has accepted the request. */
  readonly promptLimits: (() => PromptLimits | undefined) | undefined;
}

/** An item rule at work on one response. */
export interface ItemInspector {
  inspect?(call: JsonObject, place: ItemPlace): ItemChange | undefined;
  /**
   * Whether the rule might change an item, going by its `added` event. If no rule might, the item
   * streams live. Left out, `inspect` is asked about the item as that event shows it, unless it is
   * a function call: that is held, unless its tool is strict.
   */
  mayChange?(added: JsonObject): boolean;
  /** Whether the rule must see more of the response first. Asked again as each event comes. */
  waits?(calls: readonly JsonObject[], place: ItemPlace): boolean;
  /** Even the first call may be hidden, so the reasoning before it must wait. */
  readonly mayHideFirstCall?: boolean;
  /** Judges a completed response by the items that the client gets of it, and whether a rule hid any. */
  conclude?(
    output: readonly JsonObject[],
    response: JsonObject,
    hasHidden: boolean,
  ): Conclusion | undefined;
  /** The rule's own members of the carry, given the calls that the client got. */
  carry?(delivered: readonly JsonObject[]): Partial<CarryState>;
}

/** Keeps, hides or replaces the calls that the client runs. */
export interface ItemRule<FromRequest = unknown> extends Rule {
  /** The rule reads only a call's name, so it also applies to a call that never finished. */
  readonly namesOnly?: true;
  /** The rule makes a call run that otherwise would not. `harmOfRepair` checks its result. */
  readonly isRepair?: true;
  /** Takes what the rule needs from the request, which is not kept while the reply streams. */
  readRequest?(sent: SentRequest): FromRequest;
  start?(context: ItemContext, fromRequest: FromRequest | undefined): ItemInspector;
  /**
   * Finds calls in the text of a completed response. The other hooks then see them like any others.
   *
   * @param message The text of the last message. Its `tail` is cut out if any call is given.
   */
  findCalls?(
    message: Scanner,
    output: readonly JsonObject[],
    fromRequest: FromRequest,
  ): ItemChange | undefined;
}

/** What the events so far have shown of one output item. */
export interface ItemView {
  /** Its position in the backend's output. No other item has it. */
  readonly position: number;
  /** An id that no other item has. */
  readonly stableId: string;
  /** The item in its `added` event, in its `done` event, and in the terminal event's `output`. */
  readonly added?: JsonObject;
  readonly done?: JsonObject;
  readonly listed?: JsonObject;
  /** A call's payload deltas, joined. `undefined` if the item's deltas may not add up. */
  readonly deltas: string | undefined;
  readonly eventTypes: ReadonlySet<unknown>;
  readonly parts: Parts;
  /** For a call: the first of each that any of its events gave. */
  readonly callLabels: Readonly<Partial<Record<"name" | "namespace" | "call_id", string>>>;
}

/** What is known of the response as a whole. */
export interface ResponseView {
  /** The request's `model`, `tools`, `tool_choice` and `parallel_tool_calls`. */
  readonly request: JsonObject;
  /** Who reads the stream, if its headers say. */
  readonly client: Agent | undefined;
  /** The response as the backend first showed it. */
  readonly first: JsonObject | undefined;
  /** Whether it had another id while it was still running. */
  readonly rotatesIds: boolean;
  /** In milliseconds since the epoch. */
  readonly startedAt: number;
  /** That of the last event that the client got, or -1. */
  readonly lastSequenceNumber: number;
  /** False for a response that came as one JSON document. */
  readonly isStream: boolean;
  /** Whether the client may go on with this stream on another connection. */
  readonly isResumable: boolean;
  /** Whether a stream rule has already changed something. */
  readonly isRepaired: boolean;
}

/** A stream that ended with no terminal event. */
export interface StreamEnd {
  /** The response as the backend last showed it. */
  readonly response: JsonObject;
  readonly items: readonly ItemView[];
  /** The last `error` event, if one came. */
  readonly error: JsonObject | undefined;
  /** Whether the body ended in good order, as opposed to breaking off. */
  readonly isClean: boolean;
  /** Whether the backend itself said that it had finished, with `[DONE]`. */
  readonly isDone: boolean;
}

/** Repairs the form of a reply. For no change, a hook gives its argument back, or nothing. */
export interface StreamRule extends Rule, Explanation {
  /**
   * Unless a profile or the user names it, the rule waits until one of the `breaks` hooks finds a
   * fault. From then on all such rules run, since one repair calls for others.
   */
  readonly waitsForFault?: true;
  /** Whether a real client would throw on this event, or lose something. It does not see every delta. */
  breaks?(event: JsonObject, item: ItemView | undefined, view: ResponseView): boolean;
  /** The same for a finished response, once its items are matched to those that were streamed. */
  breaksAtEnd?(response: JsonObject, items: readonly ItemView[], view: ResponseView): boolean;
  /** An item's `position` is its place in the stream, whatever index the backend gives it. */
  readonly numbersItems?: true;
  /** A call waits for unfinished text before it: Codex keeps items in the order of their `done`. */
  readonly finishesTextFirst?: true;
  /** A JSON frame as it comes, with its SSE name. `null` drops it. */
  frame?(frame: JsonObject, name: string | undefined, view: ResponseView): JsonObject | null;
  /** The event that must open a stream which begins with this one. */
  opening?(event: JsonObject, view: ResponseView): JsonObject | undefined;
  /** Events that must come before this one. */
  before?(event: JsonObject, item: ItemView): readonly JsonObject[];
  /** Whether the client is better off without this event. */
  drops?(event: JsonObject, item: ItemView): boolean;
  /** An `added` event that was held comes again as it leaves, when more is known. */
  event?(event: JsonObject, item: ItemView, view: ResponseView): JsonObject;
  /** Events that this item still lacks when the response ends. */
  closing?(item: ItemView, isCompleted: boolean): readonly JsonObject[];
  /** An item as the finished response lists it. */
  listed?(listed: JsonObject, item: ItemView, view: ResponseView): JsonObject;
  /** The finished response, with its items in the order of the stream, listed or not. */
  response?(
    response: JsonObject,
    asStreamed: readonly JsonObject[],
    view: ResponseView,
  ): JsonObject;
  /** Any event, as it leaves for the client. */
  outgoing?(event: JsonObject, view: ResponseView): JsonObject;
  /** What holds an error: the body of a refusal, an `error` event or a failed response. */
  error?(holder: JsonObject, status?: number): JsonObject;
  /** Whether a terminal event waits to see if an `error` event follows it. */
  awaitsError?(terminal: JsonObject): boolean;
  /** That terminal event, given the `error` event after it or before it. */
  withError?(terminal: JsonObject, error: JsonObject): JsonObject;
  /** The terminal event for a stream that has none. */
  terminal?(end: StreamEnd): JsonObject | undefined;
}
