// Whose server an upstream is, which decides whether OpenAI's credentials belong there.
import { createGuard } from "@callward/core";
import { type Identity, profileForHost } from "./identity.js";

const OPENAI_PROFILES = new Set(["openai", "chatgpt"]);

/** The built-in profiles of hosted APIs. A user's own profile says nothing of who runs a host. */
const HOSTED = createGuard().profiles.filter(({ hosts }) => hosts !== undefined);

/** Whether OpenAI itself serves this base URL. */
export function isOpenAi(text: string): boolean {
  const url = new URL(text);
  return url.protocol === "https:" && OPENAI_PROFILES.has(profileForHost(url, HOSTED)?.name ?? "");
}

/** False for a server that callward does not know, which may be a gateway to OpenAI. */
export function isOtherVendor(url: URL, { server, guard }: Identity): boolean {
  const hosted =
    profileForHost(url, HOSTED) ?? HOSTED.find(({ name }) => name === guard.profile.name);
  if (hosted && !OPENAI_PROFILES.has(hosted.name)) return true;
  return server !== undefined && !isOpenAi(url.href);
}
