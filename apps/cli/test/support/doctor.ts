import type { Report } from "../../src/doctor/report.js";
import { callward } from "./callward.js";

export interface DoctorRun extends Report {
  readonly code: number | null;
  readonly stderr: string;
  /** For each check's id, its status and text without callward, and then with it. */
  readonly table: Record<string, [string, string]>;
}

/** Runs `callward doctor --json`. */
export async function doctor(
  args: readonly string[],
  options?: Parameters<typeof callward>[1],
  run = callward,
): Promise<DoctorRun> {
  const { code, stdout, stderr } = await run(["doctor", "--json", ...args], options);
  if (stdout === "") throw new Error(`doctor exited with ${code} and no report: ${stderr}`);
  const report = JSON.parse(stdout) as Report;
  const rows = report.checks.map((row) => [
    row.id,
    [row.without, row.with].map(({ status, text }) => `${status}: ${text}`),
  ]);
  return { ...report, code, stderr, table: Object.fromEntries(rows) };
}
