import type { ModelFacts } from "@callward/exchange";
import { resolveConfig } from "../config/resolve.js";
import type { ProxyOptions } from "../options.js";
import { mainUpstreamOf } from "../transport/upstream.js";
import { describeIdentity, identify, type Identity } from "./identity.js";
import { modelFactsOf } from "./model-facts.js";

export interface IdentifiedUpstream extends Identity {
  /** The profile's name. */
  readonly profile: string;
  /** What `serve` would say of it. */
  readonly description: string;
  /** `undefined` if the server is of no kind that can be asked. */
  readonly models: ModelFacts | undefined;
}

/**
 * Identifies the main upstream once, as `serve` would with these settings.
 *
 * @throws `ConfigError` if a setting is wrong.
 */
export async function identifyUpstream(settings: ProxyOptions): Promise<IdentifiedUpstream> {
  const resolved = resolveConfig(settings);
  const upstream = mainUpstreamOf(resolved.config);
  const identity = await identify(upstream, resolved);
  return {
    ...identity,
    profile: identity.guard.profile.name,
    description: describeIdentity(upstream.base.host, identity),
    models: identity.server && modelFactsOf(() => upstream)[identity.server],
  };
}
