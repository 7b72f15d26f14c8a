import { createGuard, describeOptions, type Guard } from "@callward/core";
import { loadConfig, type ProxyConfig } from "@callward/proxy";
import { resolveCommandConfig, withRuleModule } from "@callward/proxy/internal";
import type { GuardFlags, ProxyFlags } from "./flags.js";

/** The flags, over the variables, over the config files. */
export function loadSettings(flags: ProxyFlags): ProxyConfig {
  const { port, host, upstream, profile, sideEffect: sideEffects, dryRun, store, capture } = flags;
  return loadConfig({
    flags: { port, host, upstream, profile, sideEffects, dryRun, store, capture },
    file: flags.config,
  });
}

/** The guard that `serve` would run with these flags. */
export const loadProxyGuard = async (flags: GuardFlags): Promise<Guard> =>
  resolveCommandConfig(await withRuleModule(loadSettings(flags))).guard;

/** The same without the rules that the proxy adds, which act on a refusal. */
export async function loadGuard(flags: GuardFlags): Promise<Guard> {
  const names = [...Object.keys(describeOptions()), "callRules"];
  const settings = Object.entries(await withRuleModule(loadSettings(flags)));
  return createGuard(Object.fromEntries(settings.filter(([name]) => names.includes(name))));
}
