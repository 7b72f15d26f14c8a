// A server that callward does not know may skip a part of a request, and refuse nothing.
import type { UpstreamConfig } from "@callward/proxy";
import {
  codeOf,
  isLoopback,
  isSameBackend,
  type KnownServer,
  type ListeningProxy,
  mainUpstreamOf,
  resolveConfig,
} from "@callward/proxy/internal";
import { isOnlyModel, listModels } from "../doctor/contact.js";
import { resultOf } from "../doctor/needs.js";
import { shortProbe } from "../doctor/short-probe.js";
import { type Budget, Halt, Wire } from "../doctor/wire.js";
import { showProgress, tell } from "../terminal.js";

/** A sound server takes 14 requests. The rest is room for refusals and their cures. */
const BUDGET: Budget = { requests: 40, tokens: 40_000, msEach: 30_000 };
/** Codex picks a model of OpenAI's if none is named, which works only on a server that takes any name. */
const ANY_NAME = "callward-probe";

export interface ProbeTarget {
  /** The base URL of the API, with all that the program's requests need to be let in. */
  readonly upstream: UpstreamConfig;
  /** Empty if Codex picks a name itself, and `undefined` if the launcher cannot tell. */
  readonly model: string | undefined;
}

/** Probes an unknown server on this machine, unless that was done before. Another host may charge. */
export async function probeOnce(
  proxy: ListeningProxy,
  { source, base, guard }: KnownServer,
  target: ProbeTarget,
): Promise<void> {
  if (source !== "unknown" || !isLoopback(base.hostname) || guard.modeOf("learn") !== "fix") return;
  if (!isSameBackend(base.href, target.upstream.url ?? "")) return;
  const probes = proxy.probesOf(base);
  const earlier = await probes.under(guard.profile.name);
  const wasProbed = (name: string | undefined): boolean =>
    earlier.some(({ model }) => model === name);
  if (wasProbed(target.model)) return;

  let close: (() => void) | undefined;
  try {
    const upstream = mainUpstreamOf(resolveConfig({ upstream: target.upstream }).config);
    close = () => upstream.agent.destroy();
    const wire = new Wire(upstream, BUDGET);
    const listed = await listModels({ wire });
    const model = modelToProbe(target.model, listed);
    if (model === undefined || wasProbed(model)) return;

    tell(`checking what ${base.host} reads, with a few short requests. This is done once.`);
    const needs = await shortProbe(wire, model, guard, showProgress).finally(showProgress);
    const result = resultOf(needs);
    tell(
      needs.faults.length > 0
        ? `${base.host}: ${result.message}`
        : `${base.host} dropped nothing silently.`,
    );
    const isForAnyModel = model === ANY_NAME || isOnlyModel(model, listed);
    // The store has said so if it is down.
    await probes.add({ ...result, model, isForAnyModel, source: "launcher" }).catch(() => {});
  } catch (error) {
    // Whatever the server sent, the program is to start.
    const why = error instanceof Halt ? error.message : `The probe failed with ${codeOf(error)}.`;
    tell(`${base.host} could not be checked. ${why} \`callward doctor\` tells more.`);
  } finally {
    close?.();
  }
}

/** Never a guess among several, for which a server would load a model that nobody asked for. */
function modelToProbe(named: string | undefined, listed: readonly string[]): string | undefined {
  if (named) return named;
  if (listed.length === 1) return listed[0];
  return named === "" ? ANY_NAME : undefined;
}
