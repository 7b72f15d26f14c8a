import type { Finding } from "@callward/core";
import type { Route, TurnDetails, TurnRecord } from "@callward/exchange";
import { codeOf, type ProxyError } from "../errors.js";
import { Activity } from "./activity.js";
import { failureOf } from "./failure.js";
import { LessonList } from "./lessons.js";
import { type Log, printable } from "./log.js";
import { Metrics, statusLabel } from "./metrics.js";
import { ModelList } from "./models.js";

type UpstreamFault = "unreachable" | "broken_stream" | "status_4xx" | "status_5xx";

/**
 * The one way from traffic to logs, metrics and the status page. It takes no bodies, headers or
 * URLs, so none can end up there.
 */
export class Monitor {
  readonly metrics: Metrics = new Metrics();
  readonly activity: Activity = new Activity();
  readonly lessons: LessonList = new LessonList();
  readonly models: ModelList = new ModelList();
  openStreams = 0;
  readonly #log: Log;
  readonly #routineLogged = new Set<string>();

  constructor(log: Log) {
    this.#log = log;
    this.metrics.gauge(
      "open_streams",
      "Requests and WebSocket connections in flight.",
      () => this.openStreams,
    );
    this.metrics.gauge("resident_memory_bytes", "The resident size of the process.", () =>
      process.memoryUsage.rss(),
    );
  }

  answered(transport: "http" | "upgrade", route: Route | undefined, status: number): void {
    const labels = {
      transport,
      route: route?.kind ?? "other",
      status: `${Math.floor(status / 100)}xx`,
    };
    this.metrics.requests.inc(labels);
    this.#log.debug({ ...labels, status }, "A request was answered.");
  }

  turn(record: TurnRecord, details: TurnDetails): void {
    const { metrics, activity } = this;
    const { transport, api, route, outcome, attempts, addedMs, usage } = record;
    metrics.turns.inc({ transport, api, route, outcome, status: statusLabel(record.status) });
    metrics.attempts.inc(attempts.length);
    metrics.turnDuration.observe({ outcome }, record.durationMs / 1000);
    if (addedMs !== undefined) metrics.addedLatency.observe(addedMs / 1000);
    for (const finding of record.findings) this.#finding(finding, record.id);
    this.#logTurn(record);
    activity.addTurn(record, details);
    this.lessons.add(record);
    if (!usage) return;
    metrics.inputTokens.inc(usage.inputTokens);
    metrics.cachedTokens.inc(usage.cachedTokens);
  }

  proxyError({ status, code, message }: ProxyError): void {
    // An error with another code is a rule's. Its reason may quote a call, and its turn is logged anyway.
    if (!code.startsWith("callward_")) return;
    this.metrics.proxyErrors.inc({ code });
    if (status === 502 || status === 504) this.#count("unreachable");
    // Turning an upgrade away is how a client is told to use HTTP, and no cause for alarm.
    this.#log[status === 426 ? "debug" : status === 500 ? "error" : "warn"](
      { status, code },
      message,
    );
  }

  upstreamError(kind: UpstreamFault, cause?: string): void {
    this.#count(kind);
    if (cause) this.#log.warn({ kind, cause }, "The upstream's stream broke off.");
  }

  #logTurn(record: TurnRecord): void {
    const { id, transport, api, model, outcome, status, code, attempts, durationMs, findings } =
      record;
    const failure = failureOf(record);
    const incidents = findings.filter(({ isRoutine }) => !isRoutine).length;
    const fields = {
      turnId: id,
      transport,
      api,
      model: model && printable(model),
      outcome,
      status,
      code,
      attempts: attempts.length,
      durationMs: Math.round(durationMs),
      incidents,
    };
    if (failure) this.#log.warn(fields, `${failure.cause}. ${failure.nextStep}`);
    else this.#log[incidents > 0 ? "info" : "debug"](fields, `A turn was ${outcome}.`);
  }

  #finding(finding: Finding, turnId: string): void {
    const { rule, action, tool, message, isRoutine } = finding;
    this.metrics.findings.inc({ rule, action });
    const isOld = isRoutine && this.#routineLogged.has(rule);
    if (isRoutine) this.#routineLogged.add(rule);
    this.#log[action === "skipped" ? "warn" : isOld ? "debug" : "info"](
      { turnId, rule, action, tool: tool && printable(tool) },
      printable(message),
    );
  }

  storeError(error: unknown): void {
    this.metrics.storeErrors.inc();
    this.activity.storeFailedAt = Date.now();
    this.#log.debug({ cause: codeOf(error) }, "The store failed; the turn went on without it.");
  }

  #count(kind: UpstreamFault): void {
    this.metrics.upstreamErrors.inc({ kind });
  }
}
