import { setTimeout as sleep } from "node:timers/promises";
import type { NativeApi } from "@callward/fixtures";
import type { Backend } from "./backend.js";
import { stageChat } from "./chat.js";
import type { Checkout } from "./checkouts.js";
import { type Client, type Sending, socketClient, sseClient } from "./clients.js";
import { asNative, stageNative } from "./native.js";
import { printTable } from "./report.js";
import { oneByOne, stageTurn } from "./stage.js";
import { median, quantile } from "./statistics.js";
import { baselines, startTarget, type Target, type TargetName } from "./targets.js";
import { cpuWatch, residentMb } from "./usage.js";
import {
  growingThread,
  hasZstd,
  newThread,
  type Size,
  SMALL,
  TENFOLD,
  TYPICAL,
} from "./workloads.js";

interface Workload {
  readonly name: string;
  readonly size: Size;
  /** Exchanges for each target in each round. */
  readonly count: number;
  readonly form?: "fresh" | "websocket" | "zstd" | "chat";
  /** What the client and the backend both speak, if that is not Responses. */
  readonly api?: NativeApi;
  readonly without?: readonly TargetName[];
}

const ROUNDS = 10;
const WARM_UP_ROUNDS = 10;

// The tenfold turn is last, because peak memory only ever grows.
const WORKLOADS: readonly Workload[] = [
  { name: "typical", size: TYPICAL, count: 20 },
  { name: "typical, new thread", size: TYPICAL, count: 10, form: "fresh" },
  { name: "typical, zstd", size: TYPICAL, count: 10, form: "zstd" },
  {
    name: "typical, WebSocket",
    size: TYPICAL,
    count: 10,
    form: "websocket",
    without: ["callward functions-only", "codex proxy"],
  },
  { name: "small", size: SMALL, count: 100 },
  { name: "tenfold", size: TENFOLD, count: 2 },
];

const CHAT_WORKLOADS: readonly Workload[] = [
  { name: "typical", size: TYPICAL, count: 20, form: "chat" },
  { name: "tenfold", size: TENFOLD, count: 2, form: "chat" },
];
const NATIVE_WORKLOADS: readonly Workload[] = [
  { name: "Chat Completions, typical", size: TYPICAL, count: 20, api: "chat" },
  { name: "Messages, typical", size: TYPICAL, count: 20, api: "messages" },
  { name: "Chat Completions, tenfold", size: TENFOLD, count: 2, api: "chat" },
  { name: "Messages, tenfold", size: TENFOLD, count: 2, api: "messages" },
];
const TRANSLATOR = "callward chat-completions";

const EDITOR = "callward functions-only";

export const benchTurns = (backend: Backend, checkouts: readonly Checkout[]): Promise<void> =>
  bench(backend, "Turns", WORKLOADS, ["callward", EDITOR, "codex proxy"], checkouts);

/** Only the turn whose request takes longest to edit. */
export const benchEdited = (backend: Backend, checkouts: readonly Checkout[]): Promise<void> =>
  bench(backend, "A long turn that is edited", WORKLOADS.slice(-1), [EDITOR], checkouts);

/** The others forward the same request and the same chunks, and translate neither. */
export const benchChat = (backend: Backend, checkouts: readonly Checkout[]): Promise<void> =>
  bench(backend, "Turns on a chat backend", CHAT_WORKLOADS, [TRANSLATOR], checkouts);

export const benchNative = (backend: Backend, checkouts: readonly Checkout[]): Promise<void> =>
  bench(backend, "Turns of clients on the other APIs", NATIVE_WORKLOADS, ["callward"], checkouts);

async function bench(
  backend: Backend,
  title: string,
  workloads: readonly Workload[],
  names: readonly TargetName[],
  checkouts: readonly Checkout[],
): Promise<void> {
  const targets = await Promise.all(
    [...baselines(), ...names].flatMap((name) =>
      name.startsWith("callward")
        ? checkouts.map((checkout) => startTarget(name, backend.port, { checkout }))
        : [startTarget(name, backend.port)],
    ),
  );
  const rows: Record<string, string>[] = [];
  for (const workload of workloads) {
    const able = targets.filter(({ name }) => !workload.without?.includes(name));
    rows.push(...(await measure(backend, workload, able)));
  }
  for (const target of targets) target.stop();
  printTable(title, rows);
}

async function measure(
  backend: Backend,
  workload: Workload,
  targets: readonly Target[],
): Promise<Record<string, string>[]> {
  const { size, count, form, api } = workload;
  const chat = form === "chat" ? stageChat(backend, size) : undefined;
  const turn =
    chat?.piped ??
    (api && stageNative(backend, size, api)) ??
    stageTurn(backend, size, oneByOne, form === "websocket" ? { type: "response.create" } : {});
  if (form === "zstd" && !hasZstd()) {
    console.error("The zstd program is not installed, so zstd requests are left out.");
    return [];
  }
  const next =
    form === "fresh"
      ? (thread: number): Sending => newThread(turn.body, thread)
      : growingThread(turn.body, form === "zstd");
  const connect = form === "websocket" ? socketClient : sseClient;
  const runs = [undefined, ...targets].map((target) => ({
    target,
    client: connect(
      target?.port ?? backend.port,
      chat && target?.name === TRANSLATOR ? chat.translated : turn,
    ),
    cpu: 0,
    first: [] as number[],
    delays: [] as number[],
  }));

  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    // Each round starts with another target, so that none always follows the same neighbour.
    const shift = (round + WARM_UP_ROUNDS) % runs.length;
    const made = (round + WARM_UP_ROUNDS) * count;
    const requests = Array.from({ length: count }, (_, at) =>
      api ? asNative(api, next(made + at)) : next(made + at),
    );
    for (const run of [...runs.slice(shift), ...runs.slice(0, shift)]) {
      const cpu = run.target && cpuWatch(run.target.pid);
      const first = await timesToFirstEvent(run.client, requests);
      await sleep(20);
      if (round < 0) continue;
      run.cpu += (cpu?.() ?? 0) / (count * ROUNDS);
      run.first.push(...first);
    }
  }
  for (const run of runs) {
    // Codex's proxy fills a buffer before it writes, so it would never pass on a lone event.
    // Chunks and events do not pair up one to one.
    if (run.target?.name !== "codex proxy" && !chat && !api) {
      run.delays = await eventDelays(backend, size, run.client);
    }
    run.client.close();
  }

  const [direct, bare] = runs;
  const added = (values: number[], base: number[] = [], share: number): string =>
    values.length > 0 ? (1000 * (quantile(values, share) - quantile(base, share))).toFixed(0) : "-";
  return runs.flatMap(({ target, cpu, first, delays }) =>
    target
      ? {
          turn: workload.name,
          target: target.label,
          "CPU ms": cpu.toFixed(2),
          "× bare": (cpu / (bare?.cpu ?? 0)).toFixed(2),
          "first event +ms": (median(first) - median(direct?.first ?? [])).toFixed(2),
          "event p50 +µs": added(delays, direct?.delays, 0.5),
          "event p99 +µs": added(delays, direct?.delays, 0.99),
          "peak MB": residentMb(target.pid, "peak").toFixed(0),
        }
      : [],
  );
}

async function timesToFirstEvent(client: Client, requests: readonly Sending[]): Promise<number[]> {
  const times: number[] = [];
  for (const sending of requests) {
    const start = performance.now();
    await client.exchange({ sending, onFirstEvent: () => times.push(performance.now() - start) });
  }
  return times;
}

const DELAY_SAMPLES = 5000;

/** Each text delta is sent only once the one before has arrived, so none waits in a queue. */
async function eventDelays(backend: Backend, size: Size, client: Client): Promise<number[]> {
  const delays: number[] = [];
  let awaited: { index: number; onArrival: () => void } | undefined;
  const { messages } = stageTurn(backend, size, (count) => async (send) => {
    for (let index = 0; index < count; index++) {
      const start = performance.now();
      send(index);
      if (!messages[index]?.includes("output_text.delta")) continue;
      await new Promise<void>((onArrival) => (awaited = { index, onArrival }));
      delays.push(performance.now() - start);
    }
  });
  while (delays.length < DELAY_SAMPLES) {
    await client.exchange({ onEvent: (index) => index === awaited?.index && awaited.onArrival() });
  }
  return delays;
}
