import { Findings } from "../findings.js";
import { asObject, asText, type JsonObject } from "../json/values.js";
import type { Plan } from "../plan.js";
import { isPayloadEvent } from "../protocol/calls.js";
import { ITEM_ADDED } from "../protocol/events.js";
import { partEventOf, type PartView } from "../protocol/parts.js";
import type { ResponseView, StreamEnd, StreamRule } from "../rules/reply-rule.js";
import type { ItemRulesSetup } from "./item-rules.js";
import type { Item } from "./item.js";
import type { Piece } from "./delta-template.js";

const EVERY_EVENT_HOOKS = ["event", "closing", "outgoing", "awaitsError"];

type Reporting = Pick<ItemRulesSetup, "plan" | "findings" | "serial">;

export type ResponseState = { -readonly [Member in keyof ResponseView]: ResponseView[Member] };

/** Text is kept only in case a rule must finish its item, so less of it while none is at work. */
const MAX_TEXT = { idle: 2 ** 18, working: 2 ** 22 };

/** Runs the stream rules over one response. Each reports once, however many events it repairs. */
export class StreamRules {
  /** Whether any rule that is at work must see every event of an item. */
  readsEveryEvent = false;
  finishesTextFirst = false;
  readonly #plan: Plan;
  readonly #findings: Findings;
  readonly #place: string;
  readonly #all: readonly StreamRule[];
  /** The rules that are at work. */
  #rules: readonly StreamRule[] = [];
  readonly #view: ResponseState;
  /** What the last event of an item was about. */
  #last: { readonly item: Item; readonly part: PartView | undefined } | undefined;

  constructor(
    rules: readonly StreamRule[],
    { plan, findings, serial }: Reporting,
    view: ResponseState,
  ) {
    this.#view = view;
    this.#plan = plan;
    this.#findings = findings;
    this.#place = String(serial);
    this.#all = rules;
    this.#use(rules.filter((rule) => !rule.waitsForFault || plan.isNamed(rule)));
  }

  /** Whether a new item takes the next position. Clients cope with a gap, but not before the first. */
  numbersItem(isFirst: boolean): boolean {
    const rules = isFirst ? this.#all : this.#rules;
    return rules.some((rule) => rule.numbersItems && this.#plan.fixes(rule));
  }

  /** Puts every rule to work if this event would break a client. */
  watch(event: JsonObject, item?: Item): void {
    this.#startIf("breaks", (rule) => rule.breaks?.(event, item, this.#view));
  }

  watchEnd(response: JsonObject, items: readonly Item[]): void {
    // Of the clients that read a JSON body, only the SDKs are known to miss anything in it.
    if (!this.#view.isStream && !this.#view.client?.isStrict) return;
    this.#startIf("breaksAtEnd", (rule) => rule.breaksAtEnd?.(response, items, this.#view));
  }

  /** Gives `undefined` if a rule drops the frame. */
  frame(frame: JsonObject, name: string | undefined): JsonObject | undefined {
    let current = frame;
    for (const rule of this.#rules) {
      const next =
        rule.frame && this.#findings.attempt(rule, () => rule.frame?.(current, name, this.#view));
      if (next === undefined || next === current || !this.#report(rule)) continue;
      if (next === null) return undefined;
      current = next;
    }
    if (current !== frame) this.#use(this.#all);
    return current;
  }

  opening(event: JsonObject): JsonObject | undefined {
    const open = (rule: StreamRule): JsonObject | undefined => rule.opening?.(event, this.#view);
    this.#startIf("opening", (rule) => open(rule) !== undefined);
    return this.#collect((rule) => [open(rule) ?? []].flat())[0];
  }

  before(event: JsonObject, item: Item): JsonObject[] {
    if (!this.readsEveryEvent) return [];
    const missing = this.#collect((rule) => rule.before?.(event, item));
    // Events that are added need numbers and members from the other rules.
    if (missing.length > 0) this.#use(this.#all);
    return missing;
  }

  closing(item: Item, isCompleted: boolean): JsonObject[] {
    return this.#collect((rule) => rule.closing?.(item, isCompleted));
  }

  /** Gives `undefined` if a rule drops the event. */
  event(event: JsonObject, item: Item): JsonObject | undefined {
    if (!this.readsEveryEvent) {
      this.#last = { item, part: record(event, item) };
      return event;
    }
    const drops = (rule: StreamRule): boolean =>
      this.#findings.attempt(rule, () => rule.drops?.(event, item)) === true && this.#report(rule);
    const repaired = this.#rules.some(drops) ? undefined : this.repair(event, item);
    this.#last = { item, part: record(event, item) };
    return repaired;
  }

  /** Takes a piece of text in place of `event` and `outgoing`, if no rule had work on the one before. */
  skip({ text, sequenceNumber }: Piece): void {
    if (typeof sequenceNumber === "number") this.#view.lastSequenceNumber = sequenceNumber;
    const { item, part } = this.#last ?? {};
    if (!item || !part) return;
    part.text += text;
    if (part.text.length <= MAX_TEXT[this.readsEveryEvent ? "working" : "idle"]) return;
    part.text = "";
    item.deltas = undefined;
  }

  /** Runs only the `event` hooks, and so may be called again for one event. */
  repair(event: JsonObject, item: Item): JsonObject {
    return this.#edit(event, (rule, current) => rule.event?.(current, item, this.#view));
  }

  listed(listed: JsonObject, item: Item): JsonObject {
    return this.#edit(listed, (rule, current) => rule.listed?.(current, item, this.#view));
  }

  response(response: JsonObject, asStreamed: readonly JsonObject[]): JsonObject {
    const repaired = response.error ? this.error(response) : response;
    return this.#edit(repaired, (rule, current) =>
      rule.response?.(current, asStreamed, this.#view),
    );
  }

  outgoing(event: JsonObject): JsonObject {
    const view = this.#view;
    if (event.type === "response.created") view.lastSequenceNumber = -1;
    const repaired = this.readsEveryEvent
      ? this.#edit(event, (rule, current) => rule.outgoing?.(current, view))
      : event;
    if (typeof repaired.sequence_number === "number") {
      view.lastSequenceNumber = repaired.sequence_number;
    }
    return repaired;
  }

  error(holder: JsonObject, status?: number): JsonObject {
    return this.#edit(holder, (rule, current) => rule.error?.(current, status));
  }

  awaitsError(terminal: JsonObject): boolean {
    return this.#rules.some(
      (rule) =>
        this.#plan.fixes(rule) && this.#findings.attempt(rule, () => rule.awaitsError?.(terminal)),
    );
  }

  withError(terminal: JsonObject, error: JsonObject): JsonObject {
    return this.#edit(terminal, (rule, current) => rule.withError?.(current, error));
  }

  terminal(end: StreamEnd): JsonObject | undefined {
    if (end.isDone && !end.error) this.#use(this.#all);
    return this.#collect((rule) => {
      // A gateway also closes the body in good order when its own backend has gone away.
      const isClean = end.isDone || (end.isClean && this.#plan.isNamed(rule));
      return [rule.terminal?.({ ...end, isClean }) ?? []].flat();
    })[0];
  }

  #startIf(hook: keyof StreamRule, isFault: (rule: StreamRule) => boolean | undefined): void {
    if (this.#rules.length === this.#all.length) return;
    for (const rule of this.#all) {
      if (rule[hook] && this.#findings.attempt(rule, () => isFault(rule))) {
        return this.#use(this.#all);
      }
    }
  }

  #use(rules: readonly StreamRule[]): void {
    if (rules === this.#rules) return;
    this.#rules = rules;
    this.readsEveryEvent = rules.some((rule) => EVERY_EVENT_HOOKS.some((hook) => hook in rule));
    this.finishesTextFirst = rules.some((rule) => rule.finishesTextFirst && this.#plan.fixes(rule));
  }

  #collect(hook: (rule: StreamRule) => readonly JsonObject[] | undefined): JsonObject[] {
    const collected: JsonObject[] = [];
    for (const rule of this.#rules) {
      const events = this.#findings.attempt(rule, () => hook(rule));
      if (events?.length && this.#report(rule)) collected.push(...events);
    }
    return collected;
  }

  #edit(
    value: JsonObject,
    hook: (rule: StreamRule, current: JsonObject) => JsonObject | undefined,
  ): JsonObject {
    let current = value;
    for (const rule of this.#rules) {
      const next = this.#findings.attempt(rule, () => hook(rule, current)) ?? current;
      if (next !== current && this.#report(rule)) current = next;
    }
    return current;
  }

  /** Gives the rule's finding, and tells whether its change applies. */
  #report(rule: StreamRule): boolean {
    this.#findings.report(rule, rule, undefined, this.#place);
    const fixes = this.#plan.fixes(rule);
    this.#view.isRepaired ||= fixes;
    return fixes;
  }
}

/** Keeps what the rules need in order to add what later events lack. Gives the event's part. */
function record(event: JsonObject, item: Item): PartView | undefined {
  item.eventTypes.add(event.type);
  const delta = asText(event.delta) ?? "";
  const about = partEventOf(event, item.parts);
  if (about) {
    const parts = item.parts[about.list];
    const part = parts.get(about.index) ?? { type: about.type, text: "", eventTypes: new Set() };
    parts.set(about.index, part);
    part.eventTypes.add(event.type);
    part.text = asText(event.text) ?? part.text + delta;
    return part;
  }
  for (const label of ["name", "namespace", "call_id"] as const) {
    const value = asText((asObject(event.item) ?? event)[label]);
    if (value) item.callLabels[label] ??= value;
  }
  if (item.deltas === undefined) return undefined;
  // After a second `added`, the deltas may start again or go on.
  const hasDeltas = item.deltas !== "" || item.parts.content.size > 0;
  if (event.type === ITEM_ADDED && item.added && hasDeltas) item.deltas = undefined;
  else if (isPayloadEvent(event)) item.deltas += delta;
  return undefined;
}
