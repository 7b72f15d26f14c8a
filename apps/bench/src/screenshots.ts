import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { execCommand, type Item, outputFor, userMessage } from "@callward/fixtures";
import type { Backend } from "./backend.js";
import type { Checkout } from "./checkouts.js";
import { type Client, type Sending, sseClient, type Turn } from "./clients.js";
import { printTable } from "./report.js";
import { oneByOne, stageTurn } from "./stage.js";
import { median } from "./statistics.js";
import { startTarget, type Target } from "./targets.js";
import { cpuWatch, residentMb } from "./usage.js";
import { newThread, requestOf, SMALL } from "./workloads.js";

const THREADS = 4;
const SCREENSHOTS = 30;
const SCREENSHOT_BYTES = 1e6;
const ROUNDS = 7;
/** The request cache keeps a thread from its second request on. */
const WARM_UP_ROUNDS = 2;
const SMALL_PAUSE_MS = 5;

function screenshot(at: number): Item[] {
  const call = execCommand(`screenshot ${at}`);
  const image_url = `data:image/png;base64,${randomBytes(SCREENSHOT_BYTES).toString("base64")}`;
  return [call, { ...outputFor(call, ""), output: [{ type: "input_image", image_url }] }];
}

/** The longest that a small turn took, while all the large ones were under way together. */
async function worstWait(client: Client, large: readonly Sending[]): Promise<number> {
  const state = { isServed: false, worst: 0 };
  async function smallTurns(): Promise<void> {
    while (!state.isServed) {
      const start = performance.now();
      await client.exchange();
      state.worst = Math.max(state.worst, performance.now() - start);
      await sleep(SMALL_PAUSE_MS);
    }
  }
  const served = Promise.all(large.map((sending) => client.exchange({ sending })));
  await Promise.all([served.finally(() => (state.isServed = true)), smallTurns()]);
  return state.worst;
}

interface Side {
  readonly target: Target;
  readonly client: Client;
  readonly waits: number[];
  readonly cpu: number[];
}

const sideOf = (target: Target, turn: Turn): Side => ({
  target,
  client: sseClient(target.port, turn),
  waits: [],
  cpu: [],
});

/** Small turns beside threads that are full of images. Each round adds a call to every thread. */
export async function benchScreenshots(
  backend: Backend,
  checkouts: readonly Checkout[],
): Promise<void> {
  const turn = stageTurn(backend, SMALL, oneByOne);
  const sides = [sideOf(await startTarget("bare pipe", backend.port), turn)];
  for (const name of ["callward", "callward functions-only"] as const) {
    for (const checkout of checkouts) {
      sides.push(sideOf(await startTarget(name, backend.port, { checkout }), turn));
    }
  }
  // One character beyond Latin-1 doubles the size of a decoded request, as in Codex's prompts.
  const input = [
    userMessage("Fix the page’s header."),
    ...Array.from({ length: SCREENSHOTS }, (_, at) => screenshot(at)).flat(),
  ];

  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    const call = execCommand(`make step${round}`);
    input.push(call, outputFor(call, `Step ${round} is done.`));
    const body = Buffer.from(JSON.stringify({ ...requestOf(SMALL), input }));
    const large = Array.from({ length: THREADS }, (_, thread) => newThread(body, thread));
    for (const side of sides) {
      const cpu = cpuWatch(side.target.pid);
      const wait = await worstWait(side.client, large);
      if (round < 0) continue;
      side.waits.push(wait);
      side.cpu.push(cpu());
    }
  }

  printTable(
    `Small turns beside ${THREADS} threads of ${SCREENSHOTS} screenshots`,
    sides.map(({ target, waits, cpu }) => ({
      target: target.label,
      "worst wait ms, median round": median(waits).toFixed(0),
      "worst round": Math.max(...waits).toFixed(0),
      "CPU ms a round": median(cpu).toFixed(0),
      "peak MB": residentMb(target.pid, "peak").toFixed(0),
    })),
  );
  for (const { client, target } of sides) {
    client.close();
    target.stop();
  }
}
