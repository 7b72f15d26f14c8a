import type { Profile } from "@callward/core";
import { snakeCase } from "@callward/proxy/internal";
import { stringify } from "smol-toml";

/** The profile as a `[[profiles]]` block for `callward.toml`. */
export function profileBlock(profile: Profile): string {
  const entries = Object.entries(profile)
    .filter(([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0))
    .map(([key, value]): [string, unknown] => [snakeCase(key), value]);
  return stringify({ profiles: [Object.fromEntries(entries)] }).trim();
}
