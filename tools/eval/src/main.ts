import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { AGENTS } from "./agents.js";
import { ARMS } from "./arms.js";
import { type Backend, LIMITS } from "./gateway.js";
import { MODEL } from "./model.js";
import { type Options, readOptions } from "./options.js";
import { installPeers } from "./peers.js";
import { report } from "./report.js";
import { loadResults, saveResults } from "./results.js";
import { idOf, runTrial, type Trial } from "./run.js";
import { sandboxFault } from "./sandbox.js";
import { SERVERS, type ServerName } from "./servers.js";
import { TASKS } from "./tasks.js";

/** The runs of one arm. Each batch gets a fresh server, since what a server has cached can change its replies. */
interface Batch {
  readonly server: ServerName | "upstream";
  readonly seed: number;
  readonly trials: readonly Trial[];
}

/** One list for each agent and arm. */
function trialsOf({ agents, arms, tasks }: Options, seed: number): Trial[][] {
  const chosen = TASKS.filter(
    ({ id, isUnseen }) => tasks.includes(id) || tasks.includes(isUnseen ? "unseen" : "seen"),
  );
  return agents.flatMap((agent) => {
    const possible = chosen.filter(({ kind }) => kind !== "mcp" || AGENTS[agent].hasMcp);
    return arms
      .filter((arm) => ARMS[arm](AGENTS[agent]))
      .map((arm) => possible.map((task) => ({ agent, arm, task, seed })));
  });
}

async function confirmSpending({ upstream, yes }: Options, runs: number): Promise<void> {
  const output = runs * (LIMITS.outputTokens + LIMITS.replyTokens);
  console.log(
    `${runs} runs will send ${upstream} at most ${runs * LIMITS.requests} requests, of about 2,000 input tokens each, for at most ${output} output tokens in all.`,
  );
  if (yes) return;
  if (!process.stdin.isTTY) throw new Error("Add --yes to go on.");
  const terminal = createInterface(process.stdin, process.stdout);
  const answer = await terminal.question("Go on? [y/N] ").finally(() => terminal.close());
  if (!/^y/i.test(answer)) throw new Error("Nothing was sent.");
}

/** Starts a server, which runs until `stop` or the end of this process. */
async function startServer(
  server: ServerName,
  seed: number,
  threads: number,
): Promise<{ url: string; stop: () => Promise<void> }> {
  const folder = mkdtempSync(join(tmpdir(), "callward-eval-"));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once("exit", remove);
  const daemon = await SERVERS[server]({ folder, seed, threads });
  const kill = (): void => void daemon.stop();
  process.once("exit", kill);
  async function stop(): Promise<void> {
    process.off("exit", remove).off("exit", kill);
    await daemon.stop();
    remove();
  }
  return { url: `${daemon.origin}/v1`, stop };
}

async function withBackend(
  { server, seed, trials }: Batch,
  options: Options,
  use: (backend: Backend) => Promise<void>,
): Promise<void> {
  const { upstream = "", model = "", keyEnv = "", threads } = options;
  if (server === "upstream") {
    return use({ name: server, url: upstream, model, key: process.env[keyEnv] });
  }
  const first = await startServer(server, seed, threads);
  const spare = trials.some(({ arm }) => arm === "forge")
    ? await startServer(server, seed, threads)
    : undefined;
  await use({
    name: server,
    url: first.url,
    spareUrl: spare?.url,
    model: MODEL.name,
    temperature: MODEL.temperature,
  });
  await Promise.all([first.stop(), spare?.stop()]);
}

async function main(options: Options): Promise<void> {
  const fault = sandboxFault();
  if (fault) {
    throw new Error(`The agents run only in a sandbox, and there can be none here: ${fault}`);
  }
  const { out, upstream } = options;
  const model = upstream
    ? `${options.model} at ${new URL(upstream).host}`
    : `${MODEL.repository} ${MODEL.quantization}`;
  const results = loadResults(out, model);
  const done = new Set(results.map(idOf));
  const batches = Array.from({ length: options.seeds }, (_, at) => at + 1).flatMap((seed) =>
    (upstream ? (["upstream"] as const) : options.servers).flatMap((server): Batch[] => {
      const isDue = (trial: Trial): boolean =>
        !done.has(idOf({ ...trial, server, task: trial.task.id }));
      return trialsOf(options, seed).map((trials) => ({
        server,
        seed,
        trials: trials.filter(isDue),
      }));
    }),
  );
  const due = batches.flatMap(({ trials }) => trials);
  if (upstream && due.length > 0) await confirmSpending(options, due.length);
  await installPeers(due);

  for (const batch of batches.filter(({ trials }) => trials.length > 0)) {
    await withBackend(batch, options, async (backend) => {
      for (const trial of batch.trials) {
        const result = await runTrial(trial, backend, out);
        results.push(result);
        saveResults(out, model, results);
        console.log(
          `${results.length - done.size}/${due.length} ${idOf(result)}: ${result.fault ?? "finished"}`,
        );
      }
    });
  }
  if (results.length === 0) throw new Error("These agents, arms and tasks make no run.");
  saveResults(out, model, results);
  console.log(`\n${report(results)}\n\nThe results, the chart and the transcripts are in ${out}.`);
}

// An exit stops the server, and loses only the run in hand.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(130));
await main(readOptions()).catch((error: Error) => {
  console.error(`eval: ${error.message}`);
  process.exit(1);
});
