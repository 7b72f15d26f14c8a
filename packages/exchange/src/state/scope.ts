/** In this order, present or not: the keys of stored records depend on it. */
const USUAL_HEADERS = [
  "authorization",
  "api-key",
  "x-api-key",
  "chatgpt-account-id",
  "openai-organization",
  "openai-project",
];

/** Short words count only when they stand alone, since `design` and `bypass` contain them. */
const CREDENTIAL_NAME =
  /auth|key|token|secret|cookie|jwt|credential|bearer|signature|hmac|pass(w|phrase|code)|access.?code|^code$|(?<![a-z])(sig|sas|pass|pwd)(?![a-z])/i;

/**
 * Whether a header or query parameter may hold a credential, as `x-goog-api-key` and Azure's `code`
 * and `sig` do. Where a name could be either, it counts.
 */
export const isCredential = (name: string, value: string): boolean =>
  CREDENTIAL_NAME.test(name) || /^(bearer|basic) +\S+$/i.test(value);

/** Credentials that are new in each request, or the same for all callers. */
const NOT_THE_CALLERS = /idempoten|cache|[cx]srf|^sec-|^x-callward-|^proxy-/i;

/** The credentials that are always part of a scope. The keys of stored records depend on this. */
const ALWAYS_IN_SCOPE = /(key|token|secret|password|auth|authorization|jwt|jwt-assertion|^code)$/i;

/**
 * The usual scope: a request's credentials, so that no caller touches another's state.
 *
 * @param request The names of all its headers, and its query, for a credential in a rarer place.
 */
export function credentialScope(
  header: (name: string) => string | undefined,
  request: { readonly headerNames: Iterable<string>; readonly query: string },
): string {
  const usual = USUAL_HEADERS.map((name) => header(name) ?? "");
  const headers = [...request.headerNames]
    .filter((name) => !USUAL_HEADERS.includes(name))
    .map((name): Pair => [name, header(name) ?? ""])
    .filter((pair) => pair[1] !== "" && isCallers(pair));
  const query = [...new URLSearchParams(request.query)].filter(isCallers);

  const found = [...usual, ...linesOf(headers.filter(isAlways), query.filter(isAlways))];
  if (found.some(Boolean)) return found.join("\n");
  // Cookies and signatures change more often than keys, so they count only in the absence of one.
  const cookie = header("cookie");
  return [...found, ...(cookie ? [cookie] : linesOf(headers, query))].join("\n");
}

type Pair = readonly [name: string, value: string];

const isCallers = ([name, value]: Pair): boolean =>
  isCredential(name, value) && !NOT_THE_CALLERS.test(name);

const isAlways = ([name]: Pair): boolean => ALWAYS_IN_SCOPE.test(name);

const linesOf = (headers: readonly Pair[], query: readonly Pair[]): string[] => [
  ...headers.map(([name, value]) => `${name}: ${value}`).sort(),
  ...query.map((pair) => JSON.stringify(pair)).sort(),
];
