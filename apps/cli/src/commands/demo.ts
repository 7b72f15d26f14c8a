import type { Finding } from "@callward/core";
import { startMockUpstream } from "@callward/mock-upstream";
import { type RunningProxy, startProxy } from "@callward/proxy";
import { printable } from "@callward/proxy/internal";
import { type Act, ACTS, type Outcome } from "../demo/acts.js";
import type { JsonFlag } from "../flags.js";
import { exemptFromHttpProxy } from "../loopback.js";
import { paint, print, printAsJson } from "../terminal.js";

interface Result {
  readonly title: string;
  readonly summary: string;
  readonly unguarded: Outcome;
  readonly guarded: Outcome;
  readonly findings: readonly Finding[];
}

/** `callward demo`. It reads no settings, so it shows the same on every machine. */
export async function demo({ json }: JsonFlag): Promise<void> {
  exemptFromHttpProxy();
  const results: Result[] = [];
  for (const act of ACTS) {
    const findings: Finding[] = [];
    const unguarded = await play(act);
    const guarded = await play(act, (finding) => findings.push(finding));
    const result = { title: act.title, summary: act.summary, unguarded, guarded, findings };
    results.push(result);
    if (!json) print(describe(result));
  }
  if (json) return printAsJson(results);
  const repaired = results.filter(({ unguarded, guarded }) => guarded.ok && !unguarded.ok).length;
  print([
    `${repaired} of ${results.length} faults repaired. To guard your own agent: callward codex`,
  ]);
}

/** Runs a scenario against a new mock backend: through a proxy if `onFinding` is given. */
async function play(act: Act, onFinding?: (finding: Finding) => void): Promise<Outcome> {
  const upstream = await startMockUpstream(act.backend);
  let proxy: RunningProxy | undefined;
  try {
    const options = { port: 0, upstream: upstream.url, profile: act.profile, onFinding };
    proxy = onFinding && (await startProxy({ ...options, logLevel: "silent" }));
    return await act.play(proxy ? `${proxy.origin}/v1` : upstream.url, upstream);
  } finally {
    await proxy?.close();
    await upstream.close();
  }
}

function describe({ title, summary, unguarded, guarded, findings }: Result): string[] {
  const line = (label: string, { ok, text }: Outcome): string =>
    `  ${paint(ok ? "green" : "red", `${ok ? "✓" : "✗"} ${label}`)}  ${printable(text)}`;
  const rules = [...new Set(findings.map(({ rule }) => rule))].join(", ");
  return [
    paint("bold", title),
    `  ${paint("dim", summary)}`,
    line("without", unguarded),
    `${line("with   ", guarded)}  ${paint("dim", `[${rules}]`)}`,
    "",
  ];
}
