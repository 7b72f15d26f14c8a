import {
  type Divergence,
  type Explanation,
  findCacheBreak,
  type Fingerprint,
} from "@callward/core";
import type { TokenUsage } from "../turn-record.js";
import type { Thread } from "./find-thread.js";

export interface CacheBreak extends Divergence {
  readonly isFork: boolean;
}

/** Compares with the thread's last turn, or on its first turn with the other side of its fork. */
export function cacheBreakIn(
  fingerprint: Fingerprint,
  { record, relative, metadata }: Thread,
): CacheBreak | undefined {
  if (record?.fingerprint) {
    // A compaction starts a new window, and replaces the history on purpose.
    if (record.window !== metadata.window) return undefined;
    const found = findCacheBreak(record.fingerprint, fingerprint, "turn");
    return found && { ...found, isFork: false };
  }
  const other = relative?.record.fingerprint;
  if (!other) return undefined;
  const [parent, child] = relative.isChild ? [fingerprint, other] : [other, fingerprint];
  const found = findCacheBreak(parent, child, "fork");
  return found && { ...found, isFork: true };
}

const CAUSES: Record<Divergence["kind"], string> = {
  key: "the cache key changed",
  field: "a setting that the model reads changed",
  "tool-added": "a tool was added",
  "tool-removed": "a tool was removed",
  "tool-reordered": "the tools changed order",
  "tool-changed": "a tool's description or schema changed",
  "input-item": "the earlier history was edited",
};

const count = (amount: number): string => amount.toLocaleString("en-US");

function costOf(tokens: TokenUsage | undefined): string {
  if (!tokens?.inputTokens || tokens.isCacheUnknown) return "the cost in tokens is unknown";
  const { inputTokens, cachedTokens } = tokens;
  // Some servers report a nought whatever they cached, so it is not stated as a fact.
  if (cachedTokens === 0) {
    return `none of ${count(inputTokens)} input tokens were reported as cached`;
  }
  const missed = Math.max(0, inputTokens - cachedTokens);
  return `${count(missed)} of ${count(inputTokens)} input tokens were not cached`;
}

/** Whether the backend's counts show that most of what was thought lost came from the cache. */
export const wasCached = ({ lost }: CacheBreak, tokens: TokenUsage | undefined): boolean =>
  tokens !== undefined && tokens.cachedTokens > (1 - lost / 2) * tokens.inputTokens;

export function explainCacheBreak(found: CacheBreak, tokens: TokenUsage | undefined): Explanation {
  const { kind, path, lost, isFork } = found;
  const since = isFork ? "Between the parent and this fork" : "Since the last turn";
  // The client chose the field's name, and no real one is this long.
  const place = path.replace(/^\$\.?/, "").slice(0, 64);
  const loss = `${Math.round(100 * lost)}% of the earlier prompt cannot come from the cache`;
  return { problem: `${since}, ${CAUSES[kind]} (${place}), so ${loss}; ${costOf(tokens)}` };
}
