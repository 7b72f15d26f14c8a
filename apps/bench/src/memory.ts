import { setTimeout as sleep } from "node:timers/promises";
import type { Backend } from "./backend.js";
import { sseClient, type Turn } from "./clients.js";
import { printTable } from "./report.js";
import { stageTurn } from "./stage.js";
import { baselines, startTarget } from "./targets.js";
import { cpuWatch, residentMb } from "./usage.js";
import { newThread, TYPICAL } from "./workloads.js";

const STREAMS = 1000;
const SLOW_EVENTS = 120;
const SLOW_EVENT_MS = 100;
const EXCHANGES = 20_000;
const SAMPLES = 10;

/** Typical requests whose replies all stay open at once, and then trickle to their end. */
export async function benchStreams(backend: Backend): Promise<void> {
  const rows: Record<string, string>[] = [];
  for (const name of [...baselines(), "callward" as const]) {
    const target = await startTarget(name, backend.port);
    let release = (): void => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    const turn: Turn = stageTurn(
      backend,
      { ...TYPICAL, events: SLOW_EVENTS },
      (count) => async (send) => {
        // callward keeps the start of a reply back until its first output, in case it fails.
        const begun = turn.messages.findIndex((message) => message.includes('.delta"')) + 1;
        for (let index = 0; index < begun; index++) send(index);
        await released;
        for (let index = begun; index < count; index++) send(await sleep(SLOW_EVENT_MS, index));
      },
    );
    const cpu = cpuWatch(target.pid);
    const finished: Promise<void>[] = [];
    for (let stream = 0; stream < STREAMS; stream++) {
      const client = sseClient(target.port, { ...turn, ...newThread(turn.body, stream) });
      await new Promise<void>((onFirstEvent, onError) => {
        finished.push(client.exchange({ onFirstEvent }).finally(() => client.close()));
        finished.at(-1)?.catch(onError);
      });
    }
    const open = residentMb(target.pid, "now");
    release();
    await Promise.all(finished);
    rows.push({
      target: name,
      "MB, all open": open.toFixed(0),
      "peak MB": residentMb(target.pid, "peak").toFixed(0),
      "CPU ms a stream": (cpu() / STREAMS).toFixed(1),
    });
    target.stop();
  }
  printTable(`${STREAMS} slow streams`, rows);
}

/** Each thread takes two turns, so the store and the request cache fill up, and must level off. */
export async function benchSoak(backend: Backend): Promise<void> {
  const target = await startTarget("callward", backend.port);
  const turn = stageTurn(backend, TYPICAL, (count) => async (send) => {
    for (let index = 0; index < count; index++) send(index);
  });
  const row: Record<string, string> = { exchanges: "resident MB" };
  const client = sseClient(target.port, turn);
  for (let made = 1; made <= EXCHANGES; made++) {
    await client.exchange({ sending: newThread(turn.body, made >> 1) });
    if (made % (EXCHANGES / SAMPLES) === 0) {
      row[`${made / 1000}k`] = residentMb(target.pid, "now").toFixed(0);
    }
  }
  client.close();
  target.stop();
  printTable(`${EXCHANGES} typical exchanges in a row`, [row]);
}
