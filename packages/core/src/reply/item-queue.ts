import type { JsonObject } from "../json/values.js";
import { isClientCall, isPayloadEvent, payloadField } from "../protocol/calls.js";
import { Fifo } from "./fifo.js";
import type { ItemRules } from "./item-rules.js";
import { bodyOf, type Item, widthOf } from "./item.js";

interface FinishedResponse {
  readonly response: JsonObject;
  /** The items of its `output`. */
  readonly listed: readonly Item[];
  /** Whether it ran to its end. */
  readonly isCompleted: boolean;
}

/** Moves each item through its states, so that the rules see items in the order of the stream. */
export class ItemQueue {
  readonly #rules: ItemRules;
  readonly #order = new Fifo<Item>();
  readonly #queued = new Set<Item>();
  /** OpenAI refuses reasoning with no item after it, so it is hidden if all that follows it is. */
  #reasoning: Item[] = [];
  #isReasoningAlone = false;
  #mayHideNextItem: boolean;
  #lastCall: Item | undefined;

  constructor(rules: ItemRules) {
    this.#rules = rules;
    this.#mayHideNextItem = rules.mayHideFirstCall;
  }

  /** Takes an item on its first event, and settles whether it is held. */
  start(item: Item, event: JsonObject): void {
    const body = bodyOf(item);
    const isCall = body ? isClientCall(body) : isPayloadEvent(event);
    // Behind an undecided item, the rules cannot yet tell what they will make of a call.
    const isUnknown = isCall && (!item.added || this.#order.first !== undefined);
    if (isUnknown ? this.#rules.fixesCalls : this.#rules.mayChange(item)) item.state = "held";
    else if (isCall) {
      item.isLive = true;
      this.#releaseReasoning("keep");
    }
    item.awaitsNextItem =
      body?.type === "reasoning" && this.#mayHideNextItem && this.#rules.fixesCalls;
    this.#mayHideNextItem ||= isCall;
    if (isCall) this.#setLastCall(item);
    this.#queue(item);
  }

  /** Takes each event of an item, its first too. */
  push(item: Item, isDone: boolean): void {
    if (isDone && (item.state === "streaming" || item.state === "held")) {
      const isCall = isClientCall(bodyOf(item) ?? {});
      item.state = isCall ? "whole" : "decided";
      item.isReadOnly = !this.#rules.fixesCalls;
      if (isCall) this.#queue(item);
    }
    for (let next = this.#order.first; next && !isAwaited(next); next = this.#order.first) {
      if (next.state === "whole" && this.#rules.waits(next)) break;
      if (next.state === "whole") this.#decide(next);
      this.#dequeue(next);
    }
  }

  /** Whether a rule holds a whole call back until it has seen more of the response. */
  get isWaiting(): boolean {
    const { first } = this.#order;
    return first?.state === "whole" && !first.isReadOnly;
  }

  /** Decides everything, since no more is coming. */
  end(finished?: FinishedResponse): void {
    const { listed = [], response, isCompleted = false } = finished ?? {};
    const queued = this.#order.toArray();
    const isUnstreamedCall = (item: Item): boolean =>
      !item.isStreamed && isClientCall(item.listed ?? {});
    const lastListed = listed.findLast((item) => item === this.#lastCall || isUnstreamedCall(item));
    if (lastListed) this.#setLastCall(lastListed);
    const whole = listed.filter((item) => isCompleted || looksWhole(item.listed ?? {}));
    const undecided = [
      ...queued.filter(({ state }) => state === "whole"),
      ...whole.filter(({ state }) => state !== "decided"),
    ];
    this.#rules.end(
      [...new Set(undecided)].filter((item) => isClientCall(bodyOf(item) ?? {})),
      response,
    );
    // Finished calls go first: one must not be hidden as the repeat of a call that never finished.
    for (const item of new Set(undecided)) this.#decide(item);
    // A call that is half there is never completed, and only its name is repaired.
    for (const item of [...queued, ...listed].filter(({ state }) => state !== "decided")) {
      item.state = "streaming";
      this.#rules.rename(item);
    }

    for (const item of queued) this.#dequeue(item);
    this.#endReasoning();
    for (const item of listed) {
      item.awaitsNextItem = !item.isStreamed && item.listed?.type === "reasoning";
      this.#follow(item);
    }
    this.#endReasoning();
  }

  #decide(item: Item): void {
    item.state = "decided";
    this.#rules.decide(item);
  }

  #setLastCall(item: Item): void {
    if (this.#lastCall) this.#lastCall.isLastCall = false;
    this.#lastCall = item;
    item.isLastCall = true;
  }

  #queue(item: Item): void {
    if (!this.#queued.has(item)) this.#order.push(item);
    this.#queued.add(item);
  }

  #dequeue(first: Item): void {
    this.#order.shift();
    this.#queued.delete(first);
    this.#follow(first);
  }

  /** Tells the reasoning that waits which item came after it. */
  #follow(item: Item): void {
    if (bodyOf(item)?.type === "reasoning") {
      if (this.#isReasoningAlone) this.#releaseReasoning("hide");
      if (item.awaitsNextItem) this.#reasoning.push(item);
      return;
    }
    // A faulty stream may announce reasoning and then finish it as something else.
    item.awaitsNextItem = false;
    if (widthOf(item) > 0) this.#releaseReasoning("keep");
    else this.#isReasoningAlone = this.#reasoning.length > 0;
  }

  #endReasoning(): void {
    this.#releaseReasoning(this.#isReasoningAlone ? "hide" : "keep");
  }

  #releaseReasoning(fate: "keep" | "hide"): void {
    for (const item of this.#reasoning) {
      item.awaitsNextItem = false;
      if (fate === "hide") item.replacement = [];
    }
    this.#reasoning = [];
    this.#isReasoningAlone = false;
  }
}

/** Later items wait for one that is held, and for a live call, which they may turn out to repeat. */
const isAwaited = (item: Item): boolean =>
  item.state === "held" || (item.state === "streaming" && isClientCall(bodyOf(item) ?? {}));

/** In a response that was cut short or is still running, an empty payload has yet to come. */
const looksWhole = (body: JsonObject): boolean =>
  body.status === "completed" ||
  (body.status !== "in_progress" && Boolean(body[payloadField(body)]));
