import type { CarryState } from "../carry.js";
import { Findings } from "../findings.js";
import { asText, type JsonObject } from "../json/values.js";
import type { EffectLog } from "../operations/effect-log.js";
import type { Plan } from "../plan.js";
import { isClientCall, isNamedCall, labelOfCall } from "../protocol/calls.js";
import type { Failure } from "../protocol/events.js";
import { identityOfCall, keyOf } from "../protocol/identity.js";
import { harmOfRepair } from "../repairs/harm.js";
import type {
  ItemChange,
  ItemContext,
  ItemInspector,
  ItemPlace,
  ItemRule,
} from "../rules/reply-rule.js";
import { bodyOf, type Item } from "./item.js";
import type { Decision } from "./owed-outputs.js";

export interface ItemRulesSetup {
  /** The rules that are on, each with what it took from the request. */
  readonly rules: readonly (readonly [ItemRule, unknown])[];
  readonly plan: Plan;
  readonly findings: Findings;
  readonly context: ItemContext;
  readonly responseId: () => string | undefined;
  /** Counts the responses of the turn. The same fault in another response is a new finding. */
  readonly serial: number;
  readonly toolChoice: unknown;
  /** The backend takes each call's output while the response runs, so no call can wait or be split. */
  readonly awaitsOutputs: boolean;
}

type Running = readonly [ItemRule, ItemInspector];

/** An item on its way through the rules. */
interface Progress extends Decision {
  /** The index of the next rule to run. */
  next: number;
  failure?: Failure;
  /** The rule that gave the failure. */
  failedBy?: ItemRule;
}

/** Runs the item rules over one response, and remembers what became of each call. */
export class ItemRules {
  /** Set once a rule has ended the turn. */
  failure: Failure | undefined;
  /** Set once a rule has found the response to be incomplete: the reason. */
  incomplete: string | undefined;
  readonly decisions: Decision[] = [];
  readonly mayHideFirstCall: boolean;
  /** Whether any rule that sees calls is in `fix` mode. If none is, no call is ever held. */
  readonly fixesCalls: boolean;
  readonly effects: EffectLog;
  readonly #setup: ItemRulesSetup;
  readonly #rules: readonly Running[];
  readonly #fixing: readonly Running[];
  readonly #progress = new Map<Item, Progress>();
  #failedBy: ItemRule | undefined;
  /** Once the response has ended: for each item that was then undecided, the one after it. */
  #following: ReadonlyMap<Item, Item | undefined> | undefined;
  #response: JsonObject | undefined;

  constructor(setup: ItemRulesSetup) {
    this.#setup = setup;
    this.effects = setup.context.effects;
    this.#rules = setup.rules.flatMap(([rule, read]) =>
      rule.start ? [[rule, rule.start(setup.context, read)]] : [],
    );
    this.#fixing = this.#rules.filter(
      ([rule, inspector]) => "inspect" in inspector && setup.plan.fixes(rule),
    );
    this.fixesCalls = this.#fixing.length > 0;
    this.mayHideFirstCall = this.#fixing.some(([, inspector]) => inspector.mayHideFirstCall);
  }

  /** Whether an item must be held, going by its `added` event. */
  mayChange(item: Item): boolean {
    const { added } = item;
    if (!added || !isClientCall(added)) return false;
    if (this.failure) return true;
    const isFunction = added.type === "function_call";
    // Nearly every repair reads a function's arguments, and none can judge a call with no name.
    if (isFunction ? !this.#isStrict(added) : isNamedCall(added) && !asText(added.name)) {
      return this.fixesCalls;
    }
    return this.#fixing.some(([rule, inspector]) => {
      const ask = (): boolean =>
        inspector.mayChange?.(added) ??
        ((!isFunction || rule.namesOnly === true) &&
          inspector.inspect?.(added, this.#placeOf(item, added))?.items !== undefined);
      return this.#setup.findings.attempt(rule, ask);
    });
  }

  /** Runs the rules on a whole item as far as they can go, and tells whether one must see more. */
  waits(item: Item): boolean {
    if (this.failure || this.#setup.awaitsOutputs || !isClientCall(bodyOf(item) ?? {})) {
      return false;
    }
    const progress = this.#progressOf(item);
    for (let running = this.#rules[progress.next]; running; running = this.#rules[progress.next]) {
      const [rule, inspector] = running;
      const calls = progress.delivered;
      const ask = (): boolean | undefined =>
        inspector.waits?.(calls, this.#placeOf(item, progress.issued));
      if (calls.length > 0 && this.#setup.findings.attempt(rule, ask)) return true;
      this.#advance(item, progress.next + 1);
    }
    return false;
  }

  /** Takes the end of the response, with the items that are about to be decided, in order. */
  end(undecided: readonly Item[], response: JsonObject | undefined): void {
    this.#following = new Map(undecided.map((item, at) => [item, undecided[at + 1]]));
    this.#response = response;
  }

  /** Runs every rule that has yet to see this whole item. */
  decide(item: Item): void {
    if (!isClientCall(bodyOf(item) ?? {})) return;
    const progress = this.#progressOf(item);
    const { issued } = progress;
    if (this.#failedBy) {
      Object.assign(progress, { delivered: [], hiddenBy: this.#failedBy.id });
      this.#report(this.#failedBy, AFTER_FAILURE, item, issued, 0);
    } else this.#advance(item, this.#rules.length);
    this.#progress.delete(item);
    this.failure ??= progress.failure;
    this.#failedBy ??= progress.failedBy;
    this.decisions.push(progress);
    this.#replace(item, issued, progress.delivered);
  }

  /** Repairs the name of a call that is not whole. */
  rename(item: Item): void {
    const issued = bodyOf(item);
    if (issued && isClientCall(issued)) this.#replace(item, issued, [this.#renamed(issued, item)]);
  }

  /** Another view of a call, with its name repaired if it names another tool than the call does. */
  align(view: JsonObject, item: Item): JsonObject {
    const isSameTool = keyOf(identityOfCall(view)) === keyOf(identityOfCall(bodyOf(item) ?? view));
    return isSameTool ? view : this.#renamed(view, item);
  }

  /** The error with which a rule fails a completed response, if one does. */
  conclude(output: readonly JsonObject[], response: JsonObject): Failure | undefined {
    const { plan, findings } = this.#setup;
    const hasHidden = this.decisions.some(({ delivered }) => delivered.length === 0);
    for (const [rule, inspector] of this.#rules) {
      const found = findings.attempt(rule, () => inspector.conclude?.(output, response, hasHidden));
      if (found) findings.report(rule, found);
      if (found?.failure && plan.fixes(rule)) return found.failure;
    }
    return undefined;
  }

  /** The members of the carry that rules keep for themselves. */
  carry(): Partial<CarryState> {
    const delivered = this.decisions.flatMap((decision) => decision.delivered);
    const parts = this.#rules.map(([rule, inspector]) =>
      this.#setup.findings.attempt(rule, () => inspector.carry?.(delivered)),
    );
    return Object.assign({}, ...parts) as Partial<CarryState>;
  }

  /** The backend holds such a tool's arguments to its schema, so they need no repair. */
  #isStrict(call: JsonObject): boolean {
    const { catalog } = this.#setup.context;
    const tool = catalog.find(identityOfCall(call));
    return tool?.declaration.strict === true && !catalog.isLoosened(tool);
  }

  #replace(item: Item, issued: JsonObject, delivered: readonly JsonObject[]): void {
    const { added = issued } = item;
    const isKept = delivered.length === 1 && delivered[0] === issued;
    const wasRenamed = item.replacement?.length === 1;
    if (!isKept || wasRenamed || this.align(added, item) !== added) item.replacement = delivered;
  }

  #renamed(view: JsonObject, item: Item): JsonObject {
    const progress: Progress = {
      issued: view,
      position: item.position,
      delivered: [view],
      next: 0,
    };
    for (const running of this.#rules) if (running[0].namesOnly) this.#run(running, item, progress);
    return progress.delivered[0] ?? view;
  }

  #progressOf(item: Item): Progress {
    const issued = bodyOf(item) ?? {};
    const progress = this.#progress.get(item) ?? {
      issued,
      position: item.position,
      delivered: [issued],
      next: 0,
    };
    this.#progress.set(item, progress);
    return progress;
  }

  /** Runs the rules before this index on the item, unless they have run. */
  #advance(item: Item, end: number): Progress {
    const progress = this.#progressOf(item);
    for (const running of this.#rules.slice(progress.next, end)) {
      this.#run(running, item, progress);
      progress.next++;
    }
    return progress;
  }

  #run([rule, inspector]: Running, item: Item, progress: Progress): void {
    const { plan, findings } = this.#setup;
    let hasFailed = false;
    progress.delivered = progress.delivered.flatMap((body, at) => {
      if (hasFailed) return [];
      const place = this.#placeOf(item, progress.issued, () =>
        this.#callsAfter(item, progress, at),
      );
      const inspect = (): ItemChange | undefined =>
        this.#allowed(rule, inspector.inspect?.(body, place), item);
      const change = findings.attempt(rule, inspect, labelOfCall(body));
      if (!change) return body;
      this.#report(rule, change, item, body, at);
      if (!change.items || !plan.fixes(rule)) return body;
      if (change.items.length === 0) progress.hiddenBy = rule.id;
      if (change.failure) Object.assign(progress, { failure: change.failure, failedBy: rule });
      hasFailed = change.failure !== undefined;
      this.incomplete ??= change.incomplete;
      return change.items;
    });
  }

  #report(
    rule: ItemRule,
    found: ItemChange,
    { position }: Item,
    body: JsonObject,
    at: number,
  ): void {
    const { findings, serial } = this.#setup;
    findings.report(rule, found, labelOfCall(body), `${serial} ${position} ${at}`);
  }

  /** A change that could do harm, or that cannot be carried out, is only reported. */
  #allowed(
    rule: ItemRule,
    change: ItemChange | undefined,
    { isLive }: Item,
  ): ItemChange | undefined {
    if (!change?.items) return change;
    const { context, toolChoice, awaitsOutputs } = this.#setup;
    // A split cannot be undone once the client has begun the call.
    if (change.items.length > 1 && (isLive || awaitsOutputs)) return { problem: change.problem };
    const [harm] = rule.isRepair
      ? change.items.flatMap((call) => harmOfRepair(call, context.catalog, toolChoice) ?? [])
      : [];
    return harm ? { problem: `${change.problem}, but ${harm}`, isRoutine: false } : change;
  }

  /** The calls after the one at this index of the item, as the rule that is running will see them. */
  *#callsAfter(
    item: Item,
    { delivered, issued, next }: Progress,
    at: number,
  ): Generator<[JsonObject, ItemPlace]> {
    for (const call of delivered.slice(at + 1)) yield [call, this.#placeOf(item, issued)];
    for (let later = this.#following?.get(item); later; later = this.#following?.get(later)) {
      const progress = this.#advance(later, next);
      for (const call of progress.delivered) yield [call, this.#placeOf(later, progress.issued)];
    }
  }

  #placeOf(
    item: Item,
    issued: JsonObject,
    laterCalls: ItemPlace["laterCalls"] = () => [],
  ): ItemPlace {
    const { position, document, isLastCall = false } = item;
    const response = this.#response;
    const isCut = this.#following !== undefined && (!response || ENDED_EARLY.has(response.status));
    const responseId = this.#setup.responseId();
    return { responseId, position, document, issued, isLastCall, response, isCut, laterCalls };
  }
}

const ENDED_EARLY = new Set<unknown>(["incomplete", "failed", "cancelled"]);

const AFTER_FAILURE = {
  problem: "The call follows one that ended the turn",
  remedy: "it was hidden",
};
