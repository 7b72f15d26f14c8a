import { Counter, Gauge, Histogram, Registry } from "prom-client";

const STATUSES = new Set([
  200, 400, 401, 402, 403, 404, 408, 409, 413, 422, 429, 500, 502, 503, 504, 529,
]);

/** The statuses that call for different action stand alone, and the rest count by their class. */
export function statusLabel(status: number | undefined): string {
  if (status === undefined || !(status >= 100 && status < 600)) return "none";
  return STATUSES.has(status) ? String(status) : `${Math.floor(status / 100)}xx`;
}

/** Every label takes its values from a fixed set, so no traffic can make a series. */
export class Metrics {
  readonly registry: Registry = new Registry();
  readonly requests = this.#counter(
    "requests_total",
    "HTTP requests and upgrades that were answered.",
    ["transport", "route", "status"],
  );
  readonly turns = this.#counter("turns_total", "Turns, by how they ended.", [
    "transport",
    "api",
    "route",
    "outcome",
    "status",
  ]);
  readonly attempts = this.#counter(
    "attempts_total",
    "Requests sent to the backend for turns.",
    [],
  );
  readonly turnDuration: Histogram = new Histogram({
    name: "callward_turn_duration_seconds",
    help: "Time from having a whole request to the end of its response.",
    labelNames: ["outcome"],
    buckets: [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600],
    registers: [this.registry],
  });
  readonly findings = this.#counter("findings_total", "What the rules found.", ["rule", "action"]);
  readonly proxyErrors = this.#counter(
    "errors_total",
    "Requests that the proxy answered with an error of its own.",
    ["code"],
  );
  readonly upstreamErrors = this.#counter(
    "upstream_errors_total",
    "Failures and error answers of the upstream.",
    ["kind"],
  );
  readonly storeErrors = this.#counter(
    "store_errors_total",
    "Store operations that failed or timed out.",
    [],
  );
  readonly inputTokens = this.#counter(
    "input_tokens_total",
    "Input tokens that responses reported.",
    [],
  );
  readonly cachedTokens = this.#counter(
    "cached_tokens_total",
    "Input tokens that were read from the cache.",
    [],
  );
  readonly addedLatency: Histogram = new Histogram({
    name: "callward_added_latency_seconds",
    help: "Time from having a whole request to sending it on.",
    buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1],
    registers: [this.registry],
  });

  /** Adds a gauge that is read at each scrape. */
  gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name: `callward_${name}`,
      help,
      registers: [],
      collect: () => gauge.set(read()),
    });
    this.registry.registerMetric(gauge);
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `callward_${name}`, help, labelNames, registers: [this.registry] });
  }
}
