import { chainOf, compareCachePrefix, type PrefixComparison } from "@callward/core";
import { printable } from "@callward/proxy/internal";
import { EXIT, UsageError } from "../exit.js";
import type { JsonFlag } from "../flags.js";
import { readRequest } from "../input/documents.js";
import { readSource, requireStdinOnce } from "../input/source.js";
import { counted, paint, print, printAsJson } from "../terminal.js";

/** The flags of `callward cache-diff`. */
export interface CacheDiffFlags extends JsonFlag {
  readonly callId?: string;
}

const EXCERPT_LENGTH = 88;
const LEAD_IN = 28;

/** `callward cache-diff`. Gives the exit code. */
export async function cacheDiff(
  parentPath: string,
  childPath: string,
  { callId, json }: CacheDiffFlags,
): Promise<number> {
  requireStdinOnce([parentPath, childPath]);
  const parent = readRequest(await readSource(parentPath));
  const child = readRequest(await readSource(childPath));
  if (chainOf(parent)?.id !== chainOf(child)?.id) {
    throw new UsageError(
      "a request that continues a chain holds only the end of its prefix; run `callward check` on a capture of the whole chain",
    );
  }
  const result = compareCachePrefix(parent, child, { callId });
  if (json) printAsJson(result);
  else print(describe(result));
  return result.holds ? EXIT.clean : EXIT.findings;
}

function describe(result: PrefixComparison): string[] {
  const { items, callId } = result;
  const end = callId === undefined ? "" : `, through the spawn call ${callId}`;
  const prefix = printable(`key, fields, tools and ${counted(items, "input item")}${end}`);
  if (result.holds) return [`${paint("green", "The prefix holds")}: ${prefix}.`];

  const { kind, path, tool, lost } = result;
  const [parent, child] = excerpts(result.parent, result.child);
  return [
    `${paint("red", "The prefix breaks")} at ${paint("bold", printable(path))}`,
    `  cause   ${kind}${tool === undefined ? "" : ` (${printable(tool)})`}`,
    `  parent  ${parent}`,
    `  child   ${child}`,
    `  lost    ${Math.round(100 * lost)}% of the prefix: ${prefix}`,
  ];
}

/** Two values as JSON, cut to the same window around the first character that differs. */
function excerpts(...values: [unknown, unknown]): string[] {
  const texts = values.map((value) => (value === undefined ? "(nothing)" : JSON.stringify(value)));
  const [one = "", other = ""] = texts;
  let shared = 0;
  while (shared < one.length && one[shared] === other[shared]) shared++;
  const isShort = Math.max(one.length, other.length) <= EXCERPT_LENGTH;
  const start = isShort ? 0 : Math.max(0, shared - LEAD_IN);
  const end = start + EXCERPT_LENGTH;
  return texts.map((text) =>
    printable(`${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`),
  );
}
