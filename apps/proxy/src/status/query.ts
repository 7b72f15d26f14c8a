import { queryOf } from "../target.js";

const MAX_FILTER = 200;

/** What the reader asks the page for. */
export interface Query {
  readonly filter: string;
  /** Only turns with a lower number are listed. */
  readonly before: number;
  /** Whether the page's script asks. */
  readonly isRefresh: boolean;
  /** The ids of the turns that the reader has in hand, which stay listed. */
  readonly held: ReadonlySet<string>;
}

/** When the page is drawn, and for whom. */
export interface View {
  readonly now: number;
  /** A backend's words can quote a prompt, so they are shown only on loopback. */
  readonly mayQuote: boolean;
  readonly query: Query;
}

export function queryFrom(url: string): Query {
  const params = new URLSearchParams(queryOf(url));
  return {
    filter: (params.get("q") ?? "").slice(0, MAX_FILTER).trim(),
    before: Number(params.get("before")) || Infinity,
    isRefresh: params.has("held"),
    held: new Set(params.get("held")?.split(" ")),
  };
}

/** A link to the turns that match a filter. It is relative, so it keeps any prefix. */
export function linkTo(filter: string, before?: number): string {
  const params = new URLSearchParams({
    ...(filter && { q: filter }),
    ...(before !== undefined && { before: String(before) }),
  });
  return `?${params.toString()}#turns`;
}
