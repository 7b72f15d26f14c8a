import { isCredential } from "@callward/exchange";
import type { UpstreamConfig } from "./types.js";

/** The credentials that the settings add to each request for an upstream, wherever they put them. */
export function heldCredentials({ url, headers, query, apiKey }: UpstreamConfig = {}): string[] {
  const inUrl = url === undefined ? [] : new URL(url).searchParams;
  return [...Object.entries(headers ?? {}), ...Object.entries(query ?? {}), ...inUrl]
    .filter(([name, value]) => value !== "" && isCredential(name, value))
    .map(([, value]) => value)
    .concat(apiKey ?? []);
}
