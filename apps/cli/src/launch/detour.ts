import type { UpstreamConfig } from "@callward/proxy";
import { publicPart } from "@callward/proxy/internal";
import { tell } from "../terminal.js";

/** Says that an agent's requests go elsewhere than its provider would send them. */
export function tellOfDetour(provider: string, url: string, held: UpstreamConfig): void {
  const hasKey = held.apiKey ?? held.apiKeyFile;
  const cure = hasKey ? "" : " If it needs a key, set CALLWARD_UPSTREAM_API_KEY.";
  tell(`requests go to ${publicPart(url)}, without the key or login of ${provider}.${cure}`);
}
