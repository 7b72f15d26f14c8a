import type { CarryState } from "../carry.js";
import { patch } from "../json/lossless.js";
import { asList, asObject, asText, isObject, type JsonObject } from "../json/values.js";
import { loopStop } from "../rules/calls/loop-stop.js";
import type { BuiltInCallRule } from "../rules/rule.js";
import type { Rulebook } from "../rules/rulebook.js";
import { addDeclarations, type DeclarationList, listDeclaredBy } from "../tools/declarations.js";
import { operationOf, type Toolset } from "../tools/operation.js";
import { envelopeOf, failed, isTerminal } from "./events.js";
import { Machine } from "./machine.js";
import type { Reply } from "./reply.js";

/** All that a reply needs from its request. The request itself can be let go. */
export interface ReplySetup extends Toolset {
  readonly rules: readonly BuiltInCallRule[];
  readonly rulebook: Rulebook;
  readonly rejections: ReadonlyMap<string, number>;
  readonly declarations: readonly DeclarationList[];
  /** The request's `model`, `tools` and `tool_choice`, as the client sent them. */
  readonly declared: JsonObject;
  readonly isRewritten: boolean;
  readonly isBackground: boolean;
  readonly isStored: boolean;
  /** Set for a later read of a response: with its carry, unless that was lost. */
  readonly earlier: { readonly carry: CarryState | undefined } | undefined;
  readonly now: () => number;
}

const KEEPALIVE_MS = 15_000;

/** Every event that the machine acts on has one of these in its text, unless it hides in an escape. */
const CONCERNS_MACHINE = /output_item|_call|"response"|"error"|\\u00[2-7]/;

export class GuardedReply implements Reply {
  response: JsonObject | undefined;
  readonly #setup: ReplySetup;
  #declarations: readonly DeclarationList[];
  #seen = new Map<string, number>();
  #machine: Machine;
  #isOver = false;
  #quietSince: number | undefined;
  #envelope: JsonObject = {};

  constructor(setup: ReplySetup) {
    this.#setup = setup;
    this.#declarations = setup.declarations;
    this.#machine = this.#start(setup.earlier?.carry);
    this.#machine.isResumed = setup.earlier !== undefined;
  }

  get heldSize(): number {
    return this.#machine.heldSize;
  }

  ignores(eventText: string): boolean {
    return this.#machine.isTransparent && !CONCERNS_MACHINE.test(eventText);
  }

  push<Event>(event: Event, size = 0): Event[] {
    if (!isObject(event) || !isObject(event.response)) {
      return this.#keptAlive(this.#machine.push(event, size), event) as Event[];
    }
    const earlier = event.type === "response.created" ? this.#begin(event.response) : [];
    const events = this.#machine.push(patch(event, { response: this.#see(event.response) }), size);
    this.#envelope = envelopeOf(event);
    if (isTerminal(event)) {
      this.#isOver = true;
      this.response = asObject(asObject(events.at(-1))?.response);
    }
    return this.#keptAlive([...earlier, ...events], event) as Event[];
  }

  end<Event = unknown>(): Event[] {
    return this.#machine.end() as Event[];
  }

  respond<Response>(response: Response): Response {
    if (!isObject(response) || !Array.isArray(response.output)) return response;
    this.response = this.#machine.respond(this.#see(response));
    this.#isOver = response.status !== "queued" && response.status !== "in_progress";
    return this.response as Response;
  }

  fail(message: string): object {
    const response = failed(this.response ?? { object: "response", output: [] }, message);
    return { type: "response.failed", ...this.#envelope, response };
  }

  carry(): CarryState {
    const { judge, slots } = this.#machine;
    const { declared, earlier, isRewritten, isBackground, isStored, rejections } = this.#setup;
    const before = earlier?.carry;
    const widths = new Map(before?.rereading?.widths);
    for (const slot of slots.all) widths.set(slot.position, slot.replacement?.length ?? 1);
    const isChanged = isRewritten || slots.all.some((slot) => slot.replacement);
    const rereading = {
      request: declared,
      seen: [...new Map([...this.#seen, ...(before?.rereading?.seen ?? [])])],
      widths: [...widths].filter(([, width]) => width !== 1),
    };
    const delivered = judge.delivered.flatMap((call): [string, string][] => {
      const callId = asText(call.call_id);
      const key = this.#setup.rulebook.attempt(loopStop, () => operationOf(call, this.#setup).key);
      return callId && key ? [[callId, key]] : [];
    });
    // A read that stopped halfway knows less than the one before it.
    const calls = before && !this.#isOver ? before : { owed: judge.owedOutputs(), delivered };
    return {
      version: 1,
      responseId: asText(this.response?.id) ?? before?.responseId,
      declarations: [...this.#declarations],
      owed: calls.owed,
      delivered: calls.delivered,
      rejections: [...rejections],
      rereading:
        isStored && (isChanged || isBackground || before?.rereading) ? rereading : undefined,
    };
  }

  #start(carry: CarryState | undefined): Machine {
    const { rules, rulebook, catalog, sideEffects, rejections } = this.#setup;
    this.#seen = new Map();
    const seenBefore = new Map(carry?.rereading?.seen);
    const machine = new Machine({
      rules,
      rulebook,
      context: { catalog, sideEffects, rejections, seen: this.#seen, seenBefore },
      earlierWidths: new Map(carry?.rereading?.widths),
      onItem: (item) => this.#learnTools(item),
    });
    machine.slots.responseId = carry?.responseId;
    return machine;
  }

  /** A later response on the same stream starts afresh: its calls repeat nothing. */
  #begin(created: JsonObject): unknown[] {
    this.#machine.isResumed = false;
    const isSame = !this.#isOver && (this.#machine.slots.responseId ?? created.id) === created.id;
    if (isSame) return [];
    const held = this.#machine.end();
    this.#machine = this.#start(undefined);
    this.#isOver = false;
    return held;
  }

  /** Takes note of a view of the response, and gives it back with the client's own declarations. */
  #see(response: JsonObject): JsonObject {
    const { catalog, declared, earlier, isRewritten } = this.#setup;
    if (earlier && !declared.tools)
      catalog.declare({ source: "tools", tools: asList(response.tools) });
    this.#machine.slots.responseId ??= asText(response.id);
    this.response = isRewritten
      ? patch(response, {
          tools: response.tools && (declared.tools ?? []),
          tool_choice: response.tool_choice && (declared.tool_choice ?? response.tool_choice),
        })
      : response;
    return this.response;
  }

  /** A search that the backend runs declares tools in the middle of a response. */
  #learnTools(item: JsonObject): void {
    const list = listDeclaredBy(item);
    if (!list) return;
    this.#setup.catalog.declare(list);
    this.#declarations = addDeclarations(this.#declarations, [list]);
  }

  /** Codex's idle timer runs while a long call is held, and only an event resets it. */
  #keptAlive(events: unknown[], cause: unknown): unknown[] {
    if (!this.#machine.isHolding) {
      this.#quietSince = undefined;
      return events;
    }
    const now = this.#setup.now();
    if (events.length > 0 || this.#quietSince === undefined) this.#quietSince = now;
    if (now - this.#quietSince < KEEPALIVE_MS) return events;
    this.#quietSince = now;
    const { stream_id } = asObject(cause) ?? {};
    return [{ type: "keepalive", ...envelopeOf({ stream_id }) }];
  }
}
