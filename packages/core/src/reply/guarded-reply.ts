import type { CarryState } from "../carry.js";
import { patch } from "../json/lossless.js";
import { asList, asObject, asText, isObject, type JsonObject } from "../json/values.js";
import { EffectLog, type LoggedEffect } from "../operations/effect-log.js";
import { sideEffectKeyOf } from "../operations/replays.js";
import {
  CREATED,
  envelopeOf,
  failed,
  isError,
  isTerminal,
  isTextDelta,
} from "../protocol/events.js";
import type { StreamRule } from "../rules/reply-rule.js";
import { DeclarationLists, listDeclaredBy } from "../tools/declarations.js";
import { Injections } from "./injections.js";
import { ItemRules } from "./item-rules.js";
import { ItemTracker } from "./item-tracker.js";
import { Keepalive } from "./keepalive.js";
import { PackedEvents, type Packer } from "./packed-events.js";
import { carryOf } from "./reply-carry.js";
import type { ReplySetup } from "./reply-setup.js";
import type { Reply } from "./reply.js";
import { ResponseGuard } from "./response-guard.js";
import { withDeliveredCalls } from "./steering.js";
import { type ResponseState, StreamRules } from "./stream-rules.js";
import type { Entry } from "./text-filter.js";
import type { Piece } from "./delta-template.js";
import { TextRun } from "./text-run.js";

/** An older carry kept no order, so its effects count as one batch. */
const effectsIn = (carry: CarryState | undefined): readonly LoggedEffect[] | undefined =>
  carry?.rereading?.effects ??
  carry?.rereading?.seen.map(([key, position]) => ({
    key,
    position,
    batch: -1,
    isListed: true,
    isReplay: false,
  }));

/** Guards each response that comes for one request. */
export class GuardedReply implements Reply {
  response: JsonObject | undefined;
  usage: JsonObject | undefined;
  readonly #setup: ReplySetup;
  readonly #keepalive: Keepalive;
  readonly #injections: Injections | undefined;
  #serial = 0;
  readonly #declarations: DeclarationLists;
  #guard: ResponseGuard;
  #seen = new Map<string, number>();
  /** How many of the response's calls `takeInjection` has looked at. */
  #callsTaken = 0;
  /** Likewise for `delivered`. */
  #callsHashed = 0;
  readonly #delivered: string[] = [];
  #isOver = false;
  #hasFailed = false;
  #envelope: JsonObject = {};
  readonly #view: ResponseState;
  #lastError: JsonObject | undefined;
  /** The response's id, as the backend last gave it. */
  #issuedId: string | undefined;
  /** Whether a rule gave the response its `response.created` event. */
  #wasOpened = false;
  /** A terminal event that a rule wants to see with the event after it. */
  #waitingTerminal: JsonObject | undefined;
  /** Set if the last event was a piece of text that left at once and as it came. */
  #run: TextRun | undefined;
  #packer: Packer | undefined;

  constructor(setup: ReplySetup) {
    this.#setup = setup;
    this.#keepalive = new Keepalive(setup.now);
    this.#injections = setup.answerCalls && new Injections(setup.answerCalls);
    this.#declarations = new DeclarationLists(setup.declarations);
    this.#view = {
      request: setup.declared,
      client: setup.client,
      first: undefined,
      rotatesIds: false,
      startedAt: setup.now(),
      lastSequenceNumber: -1,
      isRepaired: false,
      isStream: true,
      isResumable: setup.isBackground || setup.earlier !== undefined,
    };
    this.#guard = this.#newGuard(setup.streamRules, this.#seen, setup.earlier?.carry);
    this.#guard.isResumed = setup.earlier !== undefined;
  }

  get heldSize(): number {
    return this.#guard.held.size + (this.#setup.textFilter?.heldSize ?? 0);
  }

  get heldCount(): number {
    return this.#guard.held.count + (this.#setup.textFilter?.heldCount ?? 0);
  }

  packWith(packer: Packer): void {
    this.#guard.held.packer = this.#packer = packer;
  }

  get delivered(): readonly string[] {
    for (const { delivered } of this.#guard.itemRules.decisions.slice(this.#callsHashed)) {
      this.#callsHashed++;
      for (const call of delivered) {
        const key = sideEffectKeyOf(call, this.#setup);
        if (key) this.#delivered.push(key);
      }
    }
    return this.#delivered;
  }

  ignores(eventText: string): boolean {
    return !this.#hasFailed && this.#passes(this.#run?.takeJson(eventText));
  }

  push<Event>(sent: Event, size = 0, name?: string): Event[] {
    if (this.#hasFailed) return [];
    if (this.#passes(this.#run?.take(asObject(sent) ?? {}))) return [sent];
    const event = isObject(sent) ? this.#guard.streamRules.frame(sent, name) : sent;
    if (isObject(sent) && !event) return (this.#view.first ? this.#send([], sent) : []) as Event[];
    const entries = this.#setup.textFilter?.push(event, size) ?? [{ event, size }];
    const due = this.#send(entries.flatMap(this.#pushEntry), event);
    const isUntouched = due.length === 1 && due[0] === sent;
    this.#run = isUntouched && isObject(sent) && isTextDelta(sent) ? new TextRun(sent) : undefined;
    return due as Event[];
  }

  end<Event = unknown>({ isClean = false, isDone = false } = {}): Event[] {
    if (this.#hasFailed) return [];
    this.#run = undefined;
    const held = this.#setup.textFilter?.end().flatMap(this.#pushEntry) ?? [];
    const due = [...held, ...this.#releaseTerminal(undefined)];
    const { streamRules, tracker } = this.#guard;
    const terminal =
      !this.#isOver &&
      !this.#view.isResumable &&
      streamRules.terminal({
        response: this.response ?? { object: "response", output: [] },
        items: tracker.items,
        error: this.#lastError,
        isClean,
        isDone,
      });
    const rest = terminal
      ? this.#pushEvent({ ...terminal, ...this.#envelope }, 0)
      : this.#guard.end({ isResumable: this.#view.isResumable });
    return this.#outgoing([...due, ...rest]) as Event[];
  }

  refuse<Body>(body: Body, status?: number): Body {
    // Gemini sends a list that holds the error.
    const holder = Array.isArray(body) ? { error: body } : asObject(body);
    const repaired = holder && this.#guard.streamRules.error(holder, status);
    return repaired === holder ? body : (repaired as Body);
  }

  respond<Response>(response: Response): Response {
    if (!isObject(response) || !Array.isArray(response.output)) return response;
    // It shows every item, perhaps at other positions than a stream did, so the rules start anew.
    this.#restart();
    this.#view.isStream = false;
    const whole = this.#setup.textFilter?.respond(response) ?? response;
    this.response = this.#guard.finish(this.#guard.respond(this.#read(whole)));
    this.#isOver = response.status !== "queued" && response.status !== "in_progress";
    return this.response as Response;
  }

  fail(message: string, code: "invalid_prompt" | "server_error" = "invalid_prompt"): object {
    this.#hasFailed = true;
    const response = failed(this.response ?? { object: "response", output: [] }, {
      code,
      message,
    });
    return { type: "response.failed", ...this.#envelope, response };
  }

  inject<Message extends object>(message: Message): Message {
    return (this.#injections?.fromClient(message as JsonObject) ?? message) as Message;
  }

  takeInjection(): object | undefined {
    if (!this.#injections || this.#isOver) return undefined;
    const decided = this.#guard.itemRules.decisions.slice(this.#callsTaken);
    this.#callsTaken += decided.length;
    return this.#injections.standInsFor(decided, this.response?.id);
  }

  carry(): CarryState {
    return carryOf(this.#setup, {
      guard: this.#guard,
      responseId: asText(this.response?.id),
      issuedId: this.#issuedId,
      isOver: this.#isOver,
      seen: this.#seen,
      declarations: this.#declarations.all,
      injections: this.#injections,
    });
  }

  /**
   * Nearly every event is a piece of ordinary text, and takes this short way. Stream rules do not
   * read the text itself, so a piece needs none of them if the one before it did not.
   */
  #passes(piece: Piece | undefined): boolean {
    if (!piece) return false;
    if (this.#run?.isMessage && this.#setup.textFilter?.passes(piece.text) === false) return false;
    this.#guard.streamRules.skip(piece);
    this.#keepalive.reset();
    return true;
  }

  readonly #pushEntry = ({ event, size }: Entry): unknown[] => {
    const { streamRules } = this.#guard;
    const sent = isObject(event) && isError(event) ? streamRules.error(event) : event;
    const due = this.#releaseTerminal(sent);
    if (!isObject(sent)) return [...due, ...this.#guard.push(sent, size)];
    // A client that reads a second one forgets the items so far.
    if (sent.type === CREATED && this.#wasOpened && !this.#isOver) return due;
    due.push(...this.#open(sent));
    if (isTerminal(sent) && !this.#guard.isResumed) streamRules.watch(sent);
    if (!isTerminal(sent) || !streamRules.awaitsError(sent)) {
      return [...due, ...this.#pushEvent(sent, size)];
    }
    this.#waitingTerminal = sent;
    return due;
  };

  /** Gives the event that a rule puts before the first one of the response. */
  #open(event: JsonObject): unknown[] {
    const { isResumed, streamRules } = this.#guard;
    const created = !this.#view.first && !isResumed && streamRules.opening(event);
    if (!created) return [];
    this.#wasOpened = true;
    return this.#pushEvent(created, 0);
  }

  /** Gives what is due for an event, or a keepalive if the client has long had nothing. */
  #send(due: unknown[], event: unknown): unknown[] {
    if (due.length === 0) {
      const firstHeld = this.#guard.held.first?.event ?? this.#setup.textFilter?.firstHeld;
      // Events that a rule added have moved the client's numbers past the backend's.
      return this.#keepalive.check(event, firstHeld, this.#view.lastSequenceNumber);
    }
    this.#keepalive.reset();
    return this.#outgoing(due);
  }

  #outgoing(due: unknown[]): unknown[] {
    const { streamRules } = this.#guard;
    return due.map((event) => {
      if (event instanceof PackedEvents) return event.edit((each) => [streamRules.outgoing(each)]);
      return isObject(event) ? streamRules.outgoing(event) : event;
    });
  }

  #releaseTerminal(next: unknown): unknown[] {
    const terminal = this.#waitingTerminal;
    this.#waitingTerminal = undefined;
    const error = isObject(next) && isError(next) ? next : this.#lastError;
    if (!terminal || !error) return terminal ? this.#pushEvent(terminal, 0) : [];
    return this.#pushEvent(this.#guard.streamRules.withError(terminal, error), 0);
  }

  #pushEvent(event: JsonObject, size: number): unknown[] {
    if (isError(event)) this.#lastError = event;
    else if (isTerminal(event) && !isObject(event.response)) this.#isOver = true;
    if (isObject(event.response)) return this.#pushResponseEvent(event, event.response, size);
    let told: JsonObject | undefined = event;
    if (event.type === "response.steer.pending") {
      told = withDeliveredCalls(event, this.#guard.itemRules.decisions);
    } else if (this.#injections && asText(event.type)?.startsWith("response.inject.")) {
      told = this.#injections.toClient(event);
    }
    return told ? this.#guard.push(told, size) : [];
  }

  /** Takes an event that shows the whole response, such as `response.created`. */
  #pushResponseEvent(event: JsonObject, sent: JsonObject, size: number): unknown[] {
    const held = event.type === CREATED ? this.#begin(sent) : [];
    const isLast = isTerminal(event);
    const response = this.#read(sent);
    if (!isLast) this.#view.rotatesIds ||= sent.id !== this.#view.first?.id;
    if (!isLast && !this.#guard.isResumed) this.#guard.streamRules.watch(event);
    this.response = isLast ? response : this.#guardRunning(response, event);
    this.#envelope = envelopeOf(event);
    const due = this.#guard.push(patch(event, { response: this.response }), size);
    if (isLast) {
      this.#isOver = true;
      this.response = asObject(asObject(due.at(-1))?.response);
    }
    return [...held, ...due];
  }

  /** A running response may list calls too. The rules decide on them as they do in the stream. */
  #guardRunning(response: JsonObject, event: JsonObject): JsonObject {
    if (asList(response.output).length === 0) return response;
    const guard = this.#newGuard([], new Map());
    guard.tracker.responseId = this.#guard.tracker.responseId;
    return guard.respond(response, event);
  }

  /** A later response on the same stream starts anew: its calls repeat nothing. */
  #begin(created: JsonObject): unknown[] {
    this.#guard.isResumed = false;
    const known = this.#guard.tracker.responseId;
    if (known === undefined ? !this.#isOver : known === created.id) return [];
    const held = this.#guard.end();
    this.#restart();
    return held;
  }

  #restart(): void {
    this.#serial++;
    this.#seen = new Map();
    this.#guard = this.#newGuard(this.#setup.streamRules, this.#seen);
    this.#guard.held.packer = this.#packer;
    this.#callsTaken = 0;
    this.#callsHashed = 0;
    this.#isOver = false;
    this.#wasOpened = false;
    this.#lastError = undefined;
    Object.assign(this.#view, { first: undefined, rotatesIds: false, isRepaired: false });
  }

  #newGuard(
    streamRules: readonly StreamRule[],
    seen: Map<string, number>,
    earlier?: CarryState,
  ): ResponseGuard {
    const { rules, plan, findings, catalog, sideEffects, ranBefore } = this.#setup;
    const reporting = { plan, findings, serial: this.#serial };
    const tracker = new ItemTracker();
    tracker.responseId = earlier?.responseId;
    return new ResponseGuard({
      tracker,
      itemRules: new ItemRules({
        rules,
        ...reporting,
        context: {
          catalog,
          sideEffects,
          ranBefore,
          seen,
          effects: new EffectLog(effectsIn(earlier)),
          seenBefore: new Map(earlier?.rereading?.seen),
        },
        responseId: () => tracker.responseId,
        toolChoice: this.#setup.declared.tool_choice,
        awaitsOutputs: this.#injections !== undefined,
      }),
      streamRules: new StreamRules(streamRules, reporting, this.#view),
      earlierWidths: new Map(earlier?.rereading?.widths),
      onItem: (body) => this.#learnTools(body),
    });
  }

  /** Notes a response's id and tools, and gives it back with the tools that the client declared. */
  #read(response: JsonObject): JsonObject {
    const { catalog, declared, earlier, isRewritten } = this.#setup;
    if (earlier && !declared.tools) {
      catalog.declare({ source: "tools", tools: asList(response.tools) });
    }
    this.#view.first ??= response;
    this.#issuedId = asText(response.id);
    this.usage = asObject(response.usage);
    this.#guard.tracker.responseId ??= asText(response.id);
    if (!isRewritten) return response;
    return patch(response, {
      tools: response.tools && (declared.tools ?? []),
      tool_choice: response.tool_choice && (declared.tool_choice ?? response.tool_choice),
    });
  }

  /** A search that the backend runs declares tools in the middle of a response. */
  #learnTools(body: JsonObject): void {
    const list = listDeclaredBy(body);
    if (!list) return;
    this.#setup.catalog.declare(list);
    this.#declarations.add(list);
  }
}
