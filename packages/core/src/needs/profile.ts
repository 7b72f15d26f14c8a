import { mergeSwitches, type Switches } from "./needs.js";

/**
 * What a backend accepts, as data.
 *
 * @example
 * const gateway: Profile = {
 *   name: "my-gateway",
 *   rules: ["flatten-namespaces", "object-schema"],
 *   dropFields: ["reasoning.summary"],
 * };
 */
export interface Profile<Name extends string = string> extends Switches {
  readonly name: Name;
  readonly description?: string | undefined;
  /** Profiles whose switches this one starts from. */
  readonly extends?: readonly string[] | undefined;
  /** Globs. The profile is added to the chosen one for every request whose model matches. */
  readonly models?: readonly string[] | undefined;
  /** Globs. With no profile named, this one is picked for an upstream whose host matches. */
  readonly hosts?: readonly string[] | undefined;
  /** `false` if the backend speaks only HTTP. Only the chosen profile counts for this. */
  readonly websocket?: boolean | undefined;
  /** The kind of server, if the proxy may ask it about its models. Only the chosen profile counts. */
  readonly server?: "llama.cpp" | "ollama" | "lmstudio" | "vllm" | "sglang" | "litellm" | undefined;
}

/** The profiles, and after them all that they extend, nearest first. */
export function withBases(chosen: readonly Profile[], known: readonly Profile[]): Profile[] {
  const found = new Set(chosen);
  for (const profile of found) {
    for (const base of known) if (profile.extends?.includes(base.name)) found.add(base);
  }
  return [...found];
}

/** Writes out what `profile` takes from a built-in base that it replaces, and so cannot refer to. */
export const absorbBase = (profile: Profile, base: Profile): Profile => ({
  name: profile.name,
  description: profile.description ?? base.description,
  extends: [...new Set([...(base.extends ?? []), ...(profile.extends ?? [])])],
  models: profile.models ?? base.models,
  hosts: profile.hosts ?? base.hosts,
  websocket: profile.websocket ?? base.websocket,
  server: profile.server ?? base.server,
  ...mergeSwitches([base, profile]),
});
