/** The upstream when the settings name none. */
export const OPENAI_URL = "https://api.openai.com/v1";

/** Where Anthropic's clients go then. */
export const ANTHROPIC_URL = "https://api.anthropic.com/v1";

/** A URL without its user, password and query, any of which may be a secret. */
export function publicPart(url: string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname}`;
}

/**
 * Whether two base URLs name one backend. The path counts, since a gateway may have a different
 * vendor under each.
 */
export const isSameBackend = (one: string, other: string): boolean =>
  URL.canParse(one) && URL.canParse(other) && backendOf(one) === backendOf(other);

/** One spelling for all the base URLs of a backend. */
export function backendOf(text: string): string {
  const url = new URL(text);
  if (url.hostname === "localhost") url.hostname = "127.0.0.1";
  return url.origin + url.pathname.replace(/(\/v1)?\/*$/, "");
}
