import { errorBodyFor } from "@callward/core/internal";
import {
  apiOf,
  createMemoryStore,
  credentialScope,
  type ExchangeContext,
  guardHttp,
  RequestError,
  routeOf,
  type SendOptions,
  targetFor,
} from "@callward/exchange";
import { ANSWERS } from "./answers.js";
import { filterResponse } from "./filter-response.js";
import { type GuardedFetchOptions, guardOf } from "./options.js";

/**
 * A `fetch` that guards the tool calls of Responses, Chat Completions and Messages requests, as the proxy does on HTTP.
 * Every other request goes to the inner `fetch` as it is.
 *
 * @throws `OptionsError` if an option is unknown or has a value that cannot be used.
 *
 * @example
 * const client = new OpenAI({ fetch: guardedFetch({ onFinding: console.warn }) });
 */
export function guardedFetch<
  Chosen extends string = never,
  OwnProfile extends string = never,
  OwnRule extends string = never,
>(options: GuardedFetchOptions<Chosen, OwnProfile, OwnRule> = {}): typeof fetch {
  const guard = guardOf(options);
  // The global is read now, so that the result may take its place.
  const { fetch: inner = fetch, store = createMemoryStore(), profileFor, scopeFor } = options;
  const { onFinding, onStart, onTurn, onStoreError, limits } = options;

  return async (input, init) => {
    const isRequest = typeof input !== "string" && "url" in input;
    const method = (init?.method ?? (isRequest ? input.method : "GET")).toUpperCase();
    const address = (isRequest ? input.url : String(input)).replace(/[?#].*/s, "");
    const route = routeOf(method, address);
    if (!route) return inner(input, init);

    const request = new Request(input, init);
    const header = (name: string): string | undefined => request.headers.get(name) ?? undefined;
    const base = address.replace(/^(.*)\/(responses|chat\/completions|messages)\b.*/s, "$1");
    const profile = profileFor?.(request);
    const url = new URL(request.url);
    const names = { headerNames: request.headers.keys(), query: url.search };
    const context: ExchangeContext = {
      guard: profile === undefined ? guard.forUpstream(url, header) : guard.withProfile(profile),
      store,
      scope: `${base}\n${scopeFor?.(request) ?? credentialScope(header, names)}`,
      header,
      readStored: (path) => readBack(inner, base + path, request, init),
      limits,
      upstream: url.host,
      // The scope has the whole base URL, and stored lessons have the host in their key.
      baseUrl: url.host,
      signal: request.signal,
      onFinding,
      onStart: onStart && ((start) => onStart(start)),
      onTurn,
      onStoreError,
    };

    const raw = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
    // A string can be sent again, and an inner `fetch` that logs or signs bodies expects one.
    const original = typeof init?.body === "string" ? init.body : (raw ?? null);
    const send = (edited: string | undefined, { path }: SendOptions): Promise<Response> => {
      const headers = edited === undefined ? request.headers : plainHeaders(request);
      const sent = { ...init, headers, body: edited ?? original };
      const target = targetFor(request.url, path);
      if (target === request.url) return inner(input, sent);
      const { method: verb, signal, redirect } = request;
      return inner(target, { method: verb, signal, redirect, ...sent });
    };

    try {
      const body = raw && (await decompressed(raw, header("content-encoding")?.toLowerCase()));
      const { answer, filter, ...head } = await guardHttp(
        { route, body, send, ...ANSWERS },
        context,
      );
      return filter ? await filterResponse(answer, filter, request.signal, head) : answer;
    } catch (error) {
      if (error instanceof RequestError) {
        return Response.json(errorBodyFor(apiOf(route), error), { status: error.status });
      }
      throw error;
    }
  };
}

/** Gives the body of a successful GET, sent with the credentials and the query of `request`. */
async function readBack(
  inner: typeof fetch,
  address: string,
  request: Request,
  init: RequestInit | undefined,
): Promise<string | undefined> {
  const url = new URL(address, request.url);
  // Azure wants its `api-version` on every request.
  for (const [name, value] of new URL(request.url).searchParams) url.searchParams.set(name, value);
  const headers = plainHeaders(request);
  headers.set("accept", "application/json");
  const { signal } = request;
  const stored = await inner(url.href, { ...init, signal, method: "GET", headers, body: null });
  const text = await stored.text();
  return stored.ok ? text : undefined;
}

/** The request's headers, less those that describe the bytes of its original body. */
function plainHeaders(request: Request): Headers {
  const headers = new Headers(request.headers);
  headers.delete("content-length");
  headers.delete("content-encoding");
  return headers;
}

/** Gives `undefined` for a body that the platform cannot decode, which then goes on as it is. */
async function decompressed(
  raw: Uint8Array<ArrayBuffer>,
  encoding: string | undefined,
): Promise<Uint8Array | undefined> {
  if (encoding === undefined || encoding === "identity") return raw;
  try {
    const decoder = new DecompressionStream(encoding as CompressionFormat);
    return new Uint8Array(
      await new Response(new Blob([raw]).stream().pipeThrough(decoder)).arrayBuffer(),
    );
  } catch {
    return undefined;
  }
}
