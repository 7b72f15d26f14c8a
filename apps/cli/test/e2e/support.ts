import type { Finding } from "@callward/core";
import type { MockOptions } from "@callward/mock-upstream";
import { startProxy } from "@callward/proxy";
import { expect, onTestFinished } from "vitest";
import { startBackend } from "../support/callward.js";
import { runCodex } from "../support/codex.js";
import { type CodexOptions, MODELS } from "../support/codex-home.js";
import { appendToLedger } from "../support/ledger.js";

export const TRANSPORTS = ["sse", "websocket"] as const;

export const MODES = [
  { model: MODELS.classic, append: appendToLedger.byCommand },
  { model: MODELS.codeMode, append: appendToLedger.byScript },
];

/** Runs one turn of the real Codex through the proxy, against a mock that must refuse nothing. */
export async function throughProxy(
  mock: MockOptions,
  codex: Omit<CodexOptions, "baseUrl"> = {},
  profile?: string,
) {
  const upstream = await startBackend(mock);
  const findings: Finding[] = [];
  const onFinding = (finding: Finding) => findings.push(finding);
  const proxy = await startProxy({
    port: 0,
    upstream: upstream.url,
    profile,
    logLevel: "silent",
    onFinding,
    limits: { drain: "1ms" },
  });
  onTestFinished(() => proxy.close());
  const run = await runCodex({ ...codex, baseUrl: `${proxy.origin}/v1` });
  expect(upstream.refusals.map(({ message }) => message)).toEqual([]);
  expect(run.stdout).not.toContain("Reconnecting");
  return { run, upstream, findings };
}

export const rulesOf = (findings: readonly Finding[]): string[] => findings.map(({ rule }) => rule);
