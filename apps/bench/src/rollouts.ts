import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execCommand, outputFor, reasoning } from "@callward/fixtures";
import { type Checkout, THIS_CHECKOUT } from "./checkouts.js";
import { printTable } from "./report.js";

const SIZES_MB = [10.7, 107, 1070];
/** One response in this many has three calls, and the others one. */
const PARALLEL_EVERY = 5;
const OUTPUT = 'A "line" of a command’s output\n'.repeat(40);
/** The peak can be read only while the process lives. */
const PRINT_STATUS = `data:text/javascript,import fs from "node:fs";
  process.on("exit", () => fs.writeSync(2, fs.readFileSync("/proc/self/status")));`;

const record = (type: string, payload: object): string =>
  `${JSON.stringify({ timestamp: "2026-01-01T00:00:00.000Z", type, payload })}\n`;

function responseAt(turn: number): string {
  const calls = Array.from({ length: turn % PARALLEL_EVERY === 0 ? 3 : 1 }, (_, at) => ({
    ...execCommand(`make target-${turn}-${at}`),
    call_id: `call_${turn}_${at}`,
  }));
  const items = [reasoning(), ...calls, ...calls.map((call) => outputFor(call, OUTPUT))];
  const usage = record("event_msg", { type: "token_count", info: { input_tokens: turn } });
  return items.map((item) => record("response_item", item)).join("") + usage;
}

function writeRollout(file: string, bytes: number): void {
  const descriptor = openSync(file, "w");
  let size = writeSync(descriptor, record("turn_context", { model: "gpt-5.5" }));
  for (let turn = 0; size < bytes; turn++) size += writeSync(descriptor, responseAt(turn));
  closeSync(descriptor);
}

function measure({ cli, label }: Checkout, folder: string): Record<string, string> {
  const start = performance.now();
  const { status, stderr } = spawnSync(
    process.execPath,
    ["--import", PRINT_STATUS, cli, "check", "rollout.jsonl"],
    { cwd: folder, env: { HOME: folder }, encoding: "utf8" },
  );
  if (status !== 0) {
    const failure = `check failed: ${stderr.split("\n", 1).join()}`;
    if (cli === THIS_CHECKOUT.cli) throw new Error(failure);
    console.error(`${label}: ${failure}`);
    return { seconds: "failed", "peak MB": "" };
  }
  return {
    seconds: ((performance.now() - start) / 1000).toFixed(1),
    "peak MB": ((Number(/VmHWM:\s*(\d+)/.exec(stderr)?.[1]) * 1024) / 1e6).toFixed(0),
  };
}

/** `callward check` on healthy rollouts, each ten times as large as the last. */
export async function benchRollouts(checkouts: readonly Checkout[]): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "callward-bench-"));
  const rows: Record<string, string>[] = [];
  try {
    for (const megabytes of SIZES_MB) {
      writeRollout(join(folder, "rollout.jsonl"), megabytes * 1e6);
      for (const checkout of checkouts) {
        rows.push({
          "rollout MB": `${megabytes}`,
          checkout: checkout.label,
          ...measure(checkout, folder),
        });
      }
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  printTable("callward check on a rollout", rows);
}
