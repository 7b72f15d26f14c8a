import type { Guard } from "@callward/core";
import type { Resolved } from "../config/resolve.js";
import type { Upstream } from "../transport/upstream.js";
import { recognize, type ServerKind } from "./recognize.js";

/** What an upstream is taken to be. */
export interface Identity {
  /**
   * Where the profile comes from: the settings, the upstream's host or the server's word. It is the
   * default one if the server is `unknown`, or `silent` because it is down or busy.
   */
  readonly source: "named" | "host" | "server" | "unknown" | "silent";
  /** The guard under that profile. */
  readonly guard: Guard;
  readonly server: ServerKind | undefined;
  readonly version?: string | undefined;
}

const SERVER_NAMES: Readonly<Record<ServerKind, string>> = {
  "llama.cpp": "llama.cpp",
  ollama: "Ollama",
  lmstudio: "LM Studio",
  vllm: "vLLM",
  sglang: "SGLang",
  litellm: "LiteLLM",
};

/** Asks the server only if neither the settings nor its host say what it is. Never rejects. */
export async function identify(
  upstream: Upstream,
  resolved: Resolved,
  ask: typeof recognize = recognize,
): Promise<Identity> {
  const { guard, picksProfile } = resolved;
  if (!picksProfile) return { source: "named", guard, server: guard.server };
  const picked = guard.forUpstream(upstream.base);
  if (picked !== guard) return { source: "host", guard: picked, server: picked.server };
  const found = await ask(upstream);
  if (typeof found === "string") return { source: found, guard, server: undefined };
  // Each kind of server has a profile of its name.
  const { kind, version } = found;
  return { source: "server", guard: guard.withProfile(kind), server: kind, version };
}

/** One sentence for the user. */
export function describeIdentity(host: string, identity: Identity): string {
  const { source, guard, server, version } = identity;
  const profile = `the ${guard.profile.name} profile`;
  if (source === "silent") return `${host} did not say what it is, and will be asked again.`;
  if (source === "unknown") return `${host} is no server that callward knows; using ${profile}.`;
  if (source !== "server" || !server) return `Using ${profile} for ${host}.`;
  return `${host} is ${[SERVER_NAMES[server], version].join(" ").trim()}; using ${profile}.`;
}
