import type { Guard } from "@callward/core";
import { loadConfig, type ProxyConfig } from "@callward/proxy";
import { resolveConfig, withDiskStore, withRuleModule } from "@callward/proxy/internal";
import type { GuardFlags, ProxyFlags } from "./flags.js";

/** The flags, over the variables, over the config files. */
export function loadSettings(flags: ProxyFlags): ProxyConfig {
  const { port, host, upstream, profile, sideEffect: sideEffects, dryRun, store, capture } = flags;
  return withDiskStore(
    loadConfig({
      flags: { port, host, upstream, profile, sideEffects, dryRun, store, capture },
      file: flags.config,
    }),
  );
}

/** The guard that `serve` would run with these flags. */
export const loadGuard = async (flags: GuardFlags): Promise<Guard> =>
  resolveConfig(await withRuleModule(loadSettings(flags))).guard;
