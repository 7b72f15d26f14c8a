import { Findings } from "../findings.js";
import { asObject, asText, type JsonObject } from "../json/values.js";
import type { Plan } from "../plan.js";
import { isPayloadEvent } from "../protocol/calls.js";
import { ITEM_ADDED } from "../protocol/events.js";
import { partEventOf } from "../protocol/parts.js";
import type { ResponseView, StreamEnd, StreamRule } from "../rules/reply-rule.js";
import type { ItemRulesSetup } from "./item-rules.js";
import type { Item } from "./item.js";

const EVERY_EVENT_HOOKS = ["event", "closing", "outgoing", "awaitsError"];

type Reporting = Pick<ItemRulesSetup, "plan" | "findings" | "serial">;

export type ResponseState = { -readonly [Member in keyof ResponseView]: ResponseView[Member] };

/** Runs the stream rules over one response. Each reports once, however many events it repairs. */
export class StreamRules {
  /** Whether any rule must see every event of an item. */
  readonly readsEveryEvent: boolean;
  readonly numbersItems: boolean;
  readonly finishesTextFirst: boolean;
  readonly #plan: Plan;
  readonly #findings: Findings;
  readonly #place: string;
  readonly #rules: readonly StreamRule[];
  readonly #view: ResponseState;

  constructor(
    rules: readonly StreamRule[],
    { plan, findings, serial }: Reporting,
    view: ResponseState,
  ) {
    this.#view = view;
    this.#plan = plan;
    this.#findings = findings;
    this.#place = String(serial);
    this.#rules = rules;
    this.readsEveryEvent = rules.some((rule) => EVERY_EVENT_HOOKS.some((hook) => hook in rule));
    const fixing = rules.filter((rule) => plan.fixes(rule));
    this.numbersItems = fixing.some((rule) => rule.numbersItems);
    this.finishesTextFirst = fixing.some((rule) => rule.finishesTextFirst);
  }

  before(event: JsonObject, item: Item): JsonObject[] {
    return this.#collect((rule) => rule.before?.(event, item));
  }

  closing(item: Item, isCompleted: boolean): JsonObject[] {
    return this.#collect((rule) => rule.closing?.(item, isCompleted));
  }

  /** Gives `undefined` if a rule drops the event. */
  event(event: JsonObject, item: Item): JsonObject | undefined {
    if (!this.readsEveryEvent) return event;
    const drops = (rule: StreamRule): boolean =>
      this.#findings.attempt(rule, () => rule.drops?.(event, item)) === true && this.#report(rule);
    const repaired = this.#rules.some(drops) ? undefined : this.repair(event, item);
    record(event, item);
    return repaired;
  }

  /** Takes a piece of text in place of `event` and `outgoing`, if no rule had work on the one before. */
  skip(event: JsonObject, item: Item): void {
    record(event, item);
    this.#noteSent(event);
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
    const repaired = this.#edit(event, (rule, current) => rule.outgoing?.(current, view));
    this.#noteSent(repaired);
    return repaired;
  }

  #noteSent({ sequence_number: number }: JsonObject): void {
    if (typeof number === "number") this.#view.lastSequenceNumber = number;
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
    return this.#collect((rule) => [rule.terminal?.(end) ?? []].flat())[0];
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

/** Keeps what the rules need in order to add what later events lack. */
function record(event: JsonObject, item: Item): void {
  item.eventTypes.add(event.type);
  const delta = asText(event.delta) ?? "";
  const about = partEventOf(event, item.parts);
  if (about) {
    const parts = item.parts[about.list];
    const part = parts.get(about.index) ?? { type: about.type, text: "", eventTypes: new Set() };
    parts.set(about.index, part);
    part.eventTypes.add(event.type);
    part.text = asText(event.text) ?? part.text + delta;
    return;
  }
  for (const label of ["name", "namespace", "call_id"] as const) {
    const value = asText((asObject(event.item) ?? event)[label]);
    if (value) item.callLabels[label] ??= value;
  }
  if (item.deltas === undefined) return;
  // After a second `added`, the deltas may start again or go on.
  const hasDeltas = item.deltas !== "" || item.parts.content.size > 0;
  if (event.type === ITEM_ADDED && item.added && hasDeltas) item.deltas = undefined;
  else if (isPayloadEvent(event)) item.deltas += delta;
}
