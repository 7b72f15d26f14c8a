import { isCredential } from "@callward/exchange";
import { isSameBackend, OPENAI_URL, publicPart } from "../base-url.js";
import { isTable, type Table } from "./shape.js";

/** The settings of one file, of all the variables, or of the flags. */
export interface Source {
  readonly values: Table;
  /** A file that nobody named for this run, whose key was not meant for this run's upstream. */
  readonly isFound?: boolean;
}

const DEFAULT_URLS = {
  upstream: OPENAI_URL,
  chatgptUpstream: undefined,
  anthropicUpstream: undefined,
};
const KEY_SETTINGS = new Set(["apiKey", "apiKeyFile", "apiKeyHeader"]);

/**
 * The values of each source, lowest first, less the credentials that it holds for a backend which a
 * higher source replaces. Merged key by key, one backend's key would go to another.
 *
 * @param warn Told of each credential that is left out.
 */
export function bindCredentials(sources: readonly Source[], warn: (line: string) => void): Table[] {
  const bound = sources.map(({ values }) => ({ ...values }));
  for (const [name, defaultUrl] of Object.entries(DEFAULT_URLS)) {
    const endpoints = bound.map((values): Table => (isTable(values[name]) ? values[name] : {}));
    const urls = endpoints.map(({ url }) => url as string | undefined);
    const chosen = urls.findLast(Boolean);
    for (const [at, values] of bound.entries()) {
      const below = urls.slice(0, at).findLast(Boolean) ?? defaultUrl;
      const meant = urls[at] ?? (sources[at]?.isFound ? below : undefined);
      const endpoint = endpoints[at] ?? {};
      if (!chosen || !meant || isSameBackend(meant, chosen)) continue;
      const rest = withoutCredentials(endpoint);
      if (JSON.stringify(rest) === JSON.stringify(endpoint)) continue;
      values[name] = rest;
      warn(`The key that is set for ${publicPart(meant)} is not sent to ${publicPart(chosen)}.`);
    }
  }
  return bound;
}

/** Takes the key out of an endpoint's table, and credentials out of its `headers` and `query`. */
const withoutCredentials = (endpoint: Table): Table =>
  Object.fromEntries(
    Object.entries(endpoint)
      .filter(([key]) => !KEY_SETTINGS.has(key))
      .map(([key, value]) => [key, isTable(value) ? harmlessIn(value) : value]),
  );

const harmlessIn = (pairs: Table): Table =>
  Object.fromEntries(
    Object.entries(pairs).filter(([name, value]) => !isCredential(name, String(value))),
  );
