import { setTimeout as sleep } from "node:timers/promises";
import { execCommand, streamEvents } from "@callward/fixtures";
import type { Backend } from "./backend.js";
import type { Checkout } from "./checkouts.js";
import { sseClient } from "./clients.js";
import { printTable } from "./report.js";
import { stageEvents } from "./stage.js";
import { median } from "./statistics.js";
import { startTarget } from "./targets.js";
import { cpuWatch } from "./usage.js";
import { newThread, requestOf, SMALL } from "./workloads.js";

const AGENTS = 20;
const DELTAS = 8000;
const RUNS = 3;
const QUIET = { forMs: 500, cpuMs: 10 };

interface Held {
  readonly heap: number;
  readonly buffers: number;
  readonly sent: number;
}

/** A client gets nothing of a held call, so only the proxy's CPU shows that it has read it all. */
async function untilQuiet(pid: number): Promise<void> {
  for (;;) {
    const cpu = cpuWatch(pid);
    await sleep(QUIET.forMs);
    if (cpu() < QUIET.cpuMs) return;
  }
}

async function measure(backend: Backend, checkout: Checkout): Promise<Held> {
  const target = await startTarget("callward", backend.port, { checkout, isProbed: true });
  const events = streamEvents([execCommand("word".repeat(DELTAS))], { deltaLength: 4 });
  const held = events.findLastIndex(({ type }) => type.endsWith(".delta")) + 1;
  let released = Promise.resolve();
  const turn = stageEvents(backend, requestOf(SMALL), events, (count) => async (send) => {
    for (let index = 0; index < count; index++) {
      if (index === held) await released;
      send(index);
    }
  });
  const client = sseClient(target.port, turn);
  // Code that is loaded or compiled on first use is no part of what is held.
  await client.exchange();
  const idle = await target.liveMemory();

  let release = (): void => {};
  released = new Promise((resolve) => (release = resolve));
  const finished: Promise<void>[] = [];
  for (let agent = 0; agent < AGENTS; agent++) {
    await new Promise<void>((onFirstEvent, onError) => {
      finished.push(client.exchange({ sending: newThread(turn.body, agent), onFirstEvent }));
      finished.at(-1)?.catch(onError);
    });
  }
  await untilQuiet(target.pid);
  const holding = await target.liveMemory();
  release();
  await Promise.all(finished);
  client.close();
  target.stop();
  return {
    heap: holding.heapUsed - idle.heapUsed,
    buffers: holding.arrayBuffers - idle.arrayBuffers,
    sent: AGENTS * turn.messages.slice(0, held).join("").length,
  };
}

/** What stays alive while many agents are each one event short of the end of a long call. */
export async function benchHeldCalls(
  backend: Backend,
  checkouts: readonly Checkout[],
): Promise<void> {
  const sides = checkouts.map((checkout) => ({ checkout, runs: [] as Held[] }));
  for (let run = 0; run < RUNS; run++) {
    for (const { checkout, runs } of sides) runs.push(await measure(backend, checkout));
  }
  const mb = (runs: readonly Held[], key: keyof Held): string =>
    (median(runs.map((run) => run[key])) / 1e6).toFixed(1);
  printTable(
    `${AGENTS} held calls of ${DELTAS} deltas`,
    sides.map(({ checkout, runs }) => ({
      checkout: checkout.label,
      "events' JSON, MB": mb(runs, "sent"),
      "heap MB": mb(runs, "heap"),
      "buffers MB": mb(runs, "buffers"),
    })),
  );
}
