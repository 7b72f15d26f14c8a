// The output folder: what has been measured so far, and the report on it.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "@callward/core";
import { asObject } from "@callward/core/internal";
import { chart } from "./chart.js";
import { LIMITS } from "./gateway.js";
import { report } from "./report.js";
import type { Result } from "./run.js";

const VERSION = 1;

export function loadResults(out: string, model: string): Result[] {
  const file = join(out, "results.json");
  if (!existsSync(file)) return [];
  const saved = asObject(parseJson(readFileSync(file, "utf8")));
  if (saved?.version !== VERSION || !Array.isArray(saved.runs)) {
    throw new Error(`${file} holds no results of version ${VERSION}. Give another --out.`);
  }
  if (saved.model !== model) {
    throw new Error(`${file} is about ${String(saved.model)}. Give another --out.`);
  }
  return saved.runs as Result[];
}

export function saveResults(out: string, model: string, runs: readonly Result[]): void {
  mkdirSync(out, { recursive: true });
  const file = join(out, "results.json");
  // An interruption must not leave half a file.
  writeFileSync(
    `${file}.part`,
    `${JSON.stringify({ version: VERSION, model, limits: LIMITS, runs })}\n`,
  );
  renameSync(`${file}.part`, file);
  writeFileSync(join(out, "report.md"), `${report(runs)}\n`);
  writeFileSync(join(out, "chart.svg"), chart(runs));
}
