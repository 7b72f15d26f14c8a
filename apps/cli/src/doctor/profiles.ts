// The profiles that the doctor tries and proposes.
import type { Guard, Profile, Switches } from "@callward/core";
import { mergeSwitches } from "@callward/core/internal";
import { resolveConfig } from "@callward/proxy/internal";
import type { TestedBackend } from "./backend.js";

/** The built-in profile that asks least of a backend. */
export const STRICTEST = "functions-only";
export const CHAT = "chat-completions";
const PLAIN = "openai";

/** What a backend needs beyond the profile that it has. */
export interface Proposal {
  readonly base: string;
  /** A built-in profile on top of that. */
  readonly added?: typeof STRICTEST | typeof CHAT | undefined;
  readonly lessons: readonly Switches[];
}

/** Gives a name if a profile that exists has it all, and otherwise a new profile. */
export function profileFor({ base, added, lessons }: Proposal): string | Profile {
  const bases = [base === PLAIN ? [] : base, added ?? []].flat();
  if (bases.length <= 1 && lessons.length === 0) return bases[0] ?? PLAIN;
  return {
    name: `my-${base === PLAIN ? "backend" : base}`,
    extends: bases,
    ...mergeSwitches(lessons),
  };
}

/** The guard that the commands would run under that profile. */
export function guardUnder({ settings }: TestedBackend, profile: string | Profile): Guard {
  if (typeof profile === "string") return resolveConfig({ ...settings, profile }).guard;
  const others = (settings.profiles ?? []).filter(({ name }) => name !== profile.name);
  return resolveConfig({
    ...settings,
    profile: profile.name,
    profiles: [...others, profile],
  }).guard;
}
