// Whose server an upstream is, which decides whether OpenAI's credentials belong there.
import { createGuard } from "@callward/core";
import type { Identity } from "./identity.js";

const OPENAI_PROFILES = new Set(["openai", "chatgpt"]);

/** Only the built-in profiles count, since a user's own says nothing of who runs a host. */
const BUILT_IN = createGuard();

function vendorAt(url: URL): string | undefined {
  const picked = BUILT_IN.forUpstream(url);
  return picked === BUILT_IN ? undefined : picked.profile.name;
}

/** Whether OpenAI itself serves this base URL. */
export function isOpenAi(text: string): boolean {
  const url = new URL(text);
  return url.protocol === "https:" && OPENAI_PROFILES.has(vendorAt(url) ?? "");
}

/** False for a server that callward does not know, which may be a gateway to OpenAI. */
export function isOtherVendor(url: URL, { server, guard }: Identity): boolean {
  const named = BUILT_IN.profiles.find(({ name, hosts }) => hosts && name === guard.profile.name);
  const vendor = vendorAt(url) ?? named?.name;
  if (vendor && !OPENAI_PROFILES.has(vendor)) return true;
  return server !== undefined && !isOpenAi(url.href);
}
