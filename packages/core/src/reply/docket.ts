import type { JsonObject } from "../json/values.js";
import type { CallPlace } from "../rules/rule.js";
import { isClientCall } from "../tools/calls.js";
import { identityOfCall, keyOf } from "../tools/identity.js";
import type { Judge } from "./judge.js";
import { itemIn, type Slot, type Slots } from "./slots.js";

/** Decides which items are held, and lets them go in the order in which they were announced. */
export class Docket {
  readonly #judge: Judge;
  readonly #slots: Slots;
  /** Undecided, oldest first. */
  readonly #pending = new Set<Slot>();
  /** Reasoning that must go if all that follows it is hidden: a backend refuses it alone. */
  #reasoning: Slot[] = [];
  #isReasoningOrphaned = false;
  #mayHide: boolean;

  constructor(judge: Judge, slots: Slots, mayHide: boolean) {
    this.#judge = judge;
    this.#slots = slots;
    this.#mayHide = mayHide;
  }

  /** Takes a slot on its first event. `isCall` covers a payload that comes with no announcement. */
  enter(slot: Slot, isCall: boolean): void {
    const item = itemIn(slot);
    if (item ? isClientCall(item) : isCall) {
      const isKnownSafe =
        slot.announced &&
        this.#pending.size === 0 &&
        !this.#judge.mayChange(slot.announced, this.#placeOf(slot));
      slot.isHeld = this.#judge.canChange && !isKnownSafe;
      this.#mayHide = true;
      if (isKnownSafe) this.#settleReasoning(false);
    } else if (item?.type === "reasoning") {
      slot.isHeld = this.#judge.canChange && (this.#mayHide || !slot.isStreamed);
    }
    this.#pending.add(slot);
  }

  /** Decides what can be decided, after `slot` has got its first event or its whole item. */
  advance(slot: Slot): void {
    if (slot.item && isClientCall(slot.item)) this.#pending.add(slot);
    for (const next of this.#pending) {
      const item = itemIn(next);
      if (!next.item && (item ? isClientCall(item) : next.isHeld)) return;
      this.#decide(next);
    }
  }

  /** Decides everything, since no more is coming. */
  close(): void {
    // A finished call wins over an unfinished twin before it, which the client would never run.
    const isUnfinishedCall = (slot: Slot): boolean =>
      slot.isStreamed && !slot.item && isClientCall(itemIn(slot) ?? {});
    for (const slot of this.#pending) if (!isUnfinishedCall(slot)) this.#decide(slot);
    for (const slot of this.#pending) this.#decide(slot);
    this.#settleReasoning(this.#isReasoningOrphaned);
  }

  /** A view of a call that names another tool than the call itself did, under its right name. */
  align(view: JsonObject, slot: Slot): JsonObject {
    const isSameTool = keyOf(identityOfCall(view)) === keyOf(identityOfCall(itemIn(slot) ?? view));
    return isSameTool || !isClientCall(view) ? view : this.#judge.rename(view, this.#placeOf(slot));
  }

  #decide(slot: Slot): void {
    this.#pending.delete(slot);
    const item = itemIn(slot);
    if (item?.type === "reasoning") {
      if (this.#isReasoningOrphaned) this.#settleReasoning(true);
      if (slot.isHeld) this.#reasoning.push(slot);
      return;
    }
    if (item && isClientCall(item)) this.#decideCall(slot, item);
    slot.isHeld = false;
    if (slot.replacement?.length === 0) this.#isReasoningOrphaned = this.#reasoning.length > 0;
    else this.#settleReasoning(false);
  }

  #decideCall(slot: Slot, call: JsonObject): void {
    const place = this.#placeOf(slot);
    const isWhole = slot.item !== undefined || (slot.listed && call.status !== "in_progress");
    const calls = isWhole ? this.#judge.decide(call, place) : [this.#judge.rename(call, place)];
    const { announced = call } = slot;
    const isKept = calls.length === 1 && calls[0] === call;
    if (!isKept || this.align(announced, slot) !== announced) slot.replacement = calls;
  }

  #settleReasoning(hide: boolean): void {
    for (const slot of this.#reasoning) {
      slot.isHeld = false;
      if (hide) slot.replacement = [];
    }
    this.#reasoning = [];
    this.#isReasoningOrphaned = false;
  }

  #placeOf({ position, document }: Slot): CallPlace {
    return { responseId: this.#slots.responseId, position, document };
  }
}
