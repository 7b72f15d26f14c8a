import type { Finding } from "@callward/core";
import { asText, notify } from "@callward/core/internal";
import type { ExchangeContext, TurnTap } from "./context.js";
import type { TurnEnd } from "./outcome.js";
import {
  apiOf,
  type Attempt,
  type Route,
  type TurnProgress,
  type TurnRecord,
  type TurnStart,
} from "./turn-record.js";

/** Longer than any real model's name. */
const MAX_MODEL_LENGTH = 128;

/** The parts of a turn record that are gathered on the way. */
interface Draft {
  readonly start: TurnStart;
  readonly startedAt: number;
  readonly attempts: Attempt[];
  readonly findings: Finding[];
  /** Not set for a record that only takes findings which came after the end. */
  awaits?: TurnProgress["awaits"];
  addedMs?: number;
  /** Of the answer that the client got. */
  status?: number | undefined;
}

/** Announces the turns of one client request, gathers their records, and emits them. */
export class TurnRecorder {
  /** What `onStart` gave for this request. */
  tap: TurnTap | undefined;
  readonly #route: Route;
  readonly #transport: TurnRecord["transport"];
  readonly #context: ExchangeContext;
  readonly #isHolding: () => boolean;
  readonly #createdAt = performance.now();
  /** Set from the start of a turn until its record is emitted. */
  #draft: Draft | undefined;
  #start: TurnStart | undefined;

  /** @param isHolding Tells whether the reply holds a call back. */
  constructor(
    route: Route,
    transport: TurnRecord["transport"],
    context: ExchangeContext,
    isHolding: () => boolean,
  ) {
    this.#route = route;
    this.#transport = transport;
    this.#context = context;
    this.#isHolding = isHolding;
  }

  get hasBegun(): boolean {
    return this.#start !== undefined;
  }

  /** Those of the running turn so far. */
  get findings(): readonly Finding[] {
    return this.#draft?.findings ?? [];
  }

  /** Announces a turn, and starts its record. */
  begin(
    request: { model?: unknown; generate?: unknown } | undefined,
    body: Uint8Array | undefined,
  ): Draft {
    const { upstream, turnId, tokenLabel, onStart } = this.#context;
    const isFirst = !this.#start;
    const start: TurnStart = {
      id: (isFirst && this.#transport === "http" && turnId) || crypto.randomUUID(),
      time: Date.now(),
      transport: this.#transport,
      route: this.#route.kind,
      api: apiOf(this.#route),
      upstream,
      model: asText(request?.model)?.slice(0, MAX_MODEL_LENGTH),
      ...(request?.generate === false && { isPrewarm: true }),
      ...(tokenLabel !== undefined && { tokenLabel }),
    };
    const startedAt = isFirst ? this.#createdAt : performance.now();
    const draft: Draft = { start, startedAt, attempts: [], findings: [] };
    this.#start = start;
    // A closure here would keep `body` alive for as long as the turn runs.
    const progress = this.#progressOf.bind(this, draft);
    notify((started: TurnStart) => {
      const tap = onStart?.(started, body, progress);
      this.tap ??= tap || undefined;
      // `notify` handles the rejection of a listener that is async.
      return tap;
    }, start);
    return (this.#draft = draft);
  }

  /** Gives the function to call once the attempt has its answer, or has failed. */
  beginAttempt(): (status: number | undefined, code: string | undefined) => void {
    const draft = this.#openDraft();
    draft.awaits = "answer";
    const sentAt = performance.now();
    draft.addedMs ??= sentAt - draft.startedAt;
    return (status, code) => {
      draft.attempts.push({ status, code, durationMs: performance.now() - sentAt });
    };
  }

  /** After steering, the backend starts another response unasked. It is a turn of its own. */
  beginResponse(): Draft {
    const draft = this.#openDraft();
    draft.awaits = "response";
    return draft;
  }

  /** A finding about an event that came after the end gets a record of its own. */
  add(finding: Finding): void {
    this.#openDraft().findings.push(finding);
  }

  /** Emits the record of the running turn, if there is one. */
  emit(
    { outcome, code, reason }: TurnEnd,
    { thread, usage, lessons }: Pick<TurnRecord, "thread" | "usage" | "lessons">,
  ): void {
    const { signal, onTurn } = this.#context;
    const draft = this.#draft;
    this.#draft = undefined;
    if (!draft) return;
    const { start, startedAt, awaits: _, ...gathered } = draft;
    const hasClientLeft = signal?.aborted && (outcome === "cut" || outcome === "unreachable");
    const record: TurnRecord = {
      ...start,
      ...gathered,
      thread,
      ...(hasClientLeft ? { outcome: "cancelled" } : { outcome, code }),
      status: draft.status ?? draft.attempts.at(-1)?.status,
      durationMs: performance.now() - startedAt,
      usage,
      lessons,
    };
    notify(this.tap?.onTurn, record);
    notify((done: TurnRecord) => onTurn?.(done, { reason }), record);
  }

  #openDraft(): Draft {
    return this.#draft ?? this.begin(this.#start, undefined);
  }

  #progressOf({ awaits, attempts, findings }: Draft): TurnProgress | undefined {
    const isHolding = awaits === "response" && this.#isHolding();
    return awaits && { awaits: isHolding ? "call" : awaits, attempts, findings };
  }
}
