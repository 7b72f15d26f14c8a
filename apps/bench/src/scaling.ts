import { assistantMessage, execCommand, type StreamEvent, streamEvents } from "@callward/fixtures";
import type { Backend } from "./backend.js";
import { sseClient } from "./clients.js";
import { printTable } from "./report.js";
import { oneByOne, stageEvents } from "./stage.js";
import { startTarget } from "./targets.js";
import { cpuWatch, residentMb } from "./usage.js";
import { requestOf, SMALL } from "./workloads.js";

const RUNS = 5;

/** Only the terminal event is large, and the guard has to parse it. */
function largeEvent(megabytes: number): StreamEvent[] {
  const large = streamEvents([assistantMessage("x".repeat(megabytes * 1e6))], { deltaLength: 1e9 });
  return [...streamEvents([assistantMessage("x")]).slice(0, -1), ...large.slice(-1)];
}

const longCall = (deltas: number): StreamEvent[] =>
  streamEvents([execCommand("word".repeat(deltas))], { deltaLength: 4 });

const CASES: readonly [string, () => StreamEvent[]][] = [
  ["one event of 3 MB", () => largeEvent(3)],
  ["one event of 30 MB", () => largeEvent(30)],
  ["a call with 10,000 deltas", () => longCall(10_000)],
  ["a call with 100,000 deltas", () => longCall(100_000)],
];

/** Each case beside ten times or a tenth of itself, in a fresh process. */
export async function benchScaling(backend: Backend): Promise<void> {
  const rows: Record<string, string>[] = [];
  for (const [reply, make] of CASES) {
    const target = await startTarget("callward", backend.port);
    const client = sseClient(target.port, stageEvents(backend, requestOf(SMALL), make(), oneByOne));
    const idle = residentMb(target.pid, "peak");
    await client.exchange();
    const added = residentMb(target.pid, "peak") - idle;
    const cpu = cpuWatch(target.pid);
    for (let run = 0; run < RUNS; run++) await client.exchange();
    rows.push({ reply, "CPU ms": (cpu() / RUNS).toFixed(0), "added peak MB": added.toFixed(0) });
    client.close();
    target.stop();
  }
  printTable("Large replies", rows);
}
