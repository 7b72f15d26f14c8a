import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { AGENTS, type AgentName } from "./agents.js";
import { ARMS, type ArmName, GATEWAY_PORT } from "./arms.js";
import { type CallCounts, countCalls, isAnswer } from "./calls.js";
import { type Backend, startGateway } from "./gateway.js";
import type { Job } from "./inside.js";
import { faultOf } from "./judge.js";
import { INSIDE, runSandboxed } from "./sandbox.js";
import type { Task } from "./tasks.js";

/** Only for a command that never ends. The limits that count are in gateway.ts. */
const HANG_MS = 20 * 60_000;
const TEST_HANG_MS = 60_000;

export interface Trial {
  readonly agent: AgentName;
  readonly arm: ArmName;
  readonly task: Task;
  readonly seed: number;
}

export interface Result extends CallCounts, Omit<Trial, "task"> {
  readonly server: string;
  readonly task: string;
  readonly isUnseen: boolean;
  /** Why the task is not finished. */
  readonly fault?: string;
  /** How the agent's turn ended: with words, with an error, markup or silence, or at a limit. */
  readonly end: "answer" | "nothing" | "limit";
  readonly requests: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** The backend's time. A reply that is used again counts as long as it first took. */
  readonly seconds: number;
}

export const idOf = (run: Pick<Result, "server" | "agent" | "arm" | "task" | "seed">): string =>
  [run.server, run.agent, run.arm, run.task, run.seed].join("_");

/** Runs one agent on one task, and leaves its transcript under `out`. */
export async function runTrial(
  { task, ...trial }: Trial,
  backend: Backend,
  out: string,
): Promise<Result> {
  const agent = AGENTS[trial.agent];
  const route = ARMS[trial.arm](agent);
  if (!route) throw new Error(`${trial.arm} cannot serve ${trial.agent}.`);
  const folder = mkdtempSync(join(tmpdir(), "callward-eval-"));
  const [project, home, replies] = [
    join(folder, "project"),
    join(folder, "home"),
    join(out, "replies"),
  ];
  try {
    writeFiles(project, task.files ?? {});
    writeFiles(home, agent.home(route.baseUrl, backend.model, task));
    mkdirSync(replies, { recursive: true });
    const stop = new AbortController();
    const close = await startGateway(join(home, "gateway"), {
      backend,
      seed: trial.seed,
      replies,
      onLimit: () => stop.abort(),
    });
    const job: Job = {
      socket: `${INSIDE.home}/gateway`,
      port: GATEWAY_PORT,
      ...(route.proxy && { proxy: route.proxy }),
      agent: [...route.start, ...agent.args(backend.model, task)],
    };
    const argv = ["node", `${INSIDE.repository}/tools/eval/dist/inside.js`, JSON.stringify(job)];
    const timer = setTimeout(() => stop.abort(), HANG_MS);
    const { stdout, stderr } = await runSandboxed(folder, argv, stop.signal).finally(() =>
      clearTimeout(timer),
    );
    const exchanges = await close();
    if (exchanges.length === 0) {
      throw new Error(`${trial.agent} asked the model nothing:\n${stderr}`);
    }

    const messages = agent.messages(home, stdout);
    const hasAnswer = isAnswer(messages.at(-1));
    const passes = async (file: string): Promise<boolean> =>
      (await runSandboxed(folder, ["node", file], AbortSignal.timeout(TEST_HANG_MS))).code === 0;
    const fault = await faultOf(task, { project, hasAnswer, passes });
    const total = (key: "inputTokens" | "outputTokens" | "ms"): number =>
      exchanges.reduce((sum, exchange) => sum + exchange[key], 0);
    const result: Result = {
      server: backend.name,
      ...trial,
      task: task.id,
      isUnseen: task.isUnseen ?? false,
      ...(fault && { fault }),
      end: stop.signal.aborted ? "limit" : hasAnswer ? "answer" : "nothing",
      ...countCalls(exchanges, messages, task.kind !== "question"),
      requests: exchanges.length,
      inputTokens: total("inputTokens"),
      outputTokens: total("outputTokens"),
      seconds: Math.round(total("ms") / 1000),
    };
    const transcript = { version: 1, result, messages, stderr, exchanges };
    writeFiles(join(out, "transcripts"), {
      [`${idOf(result)}.json`]: JSON.stringify(transcript, null, 2),
    });
    return result;
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

function writeFiles(folder: string, files: Readonly<Record<string, string>>): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}
