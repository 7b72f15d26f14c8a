import { type Divergence, firstDivergence, pathOf } from "./divergence.js";
import { type Fingerprint, type ItemPrint, type Print, readPrint } from "./fingerprint.js";

/**
 * Compares the fingerprints of two requests in live traffic. Compaction, a child that starts with
 * no history, and a parting of ways at a spawn call are not breaks.
 *
 * @param relation Whether `later` is the next turn of the same thread, or the first of a fork.
 */
export function findCacheBreak(
  earlier: Fingerprint,
  later: Fingerprint,
  relation: "turn" | "fork",
): Divergence | undefined {
  const [parent, child] = [readPrint(earlier), readPrint(later)];
  if (!parent || !child || isCompacted(parent, child)) return undefined;
  // A turn that only went back in its history is still cached as far as it goes.
  const shared = relation === "fork" ? inheritedLength(parent, child) : child.sent;
  if (shared === 0 && relation === "fork") return undefined;
  const length = Math.min(shared, lengthBeforeParting(parent, child));
  const found = firstDivergence(parent, child, length);
  if (!found) return undefined;
  const { steps, ...divergence } = found;
  return { ...divergence, path: pathOf(steps) };
}

const compactionsIn = ({ items }: Print): string[] =>
  items.filter((item) => item[0] === "compaction").map((item) => item[1]);

function isCompacted(parent: Print, child: Print): boolean {
  const known = new Set(compactionsIn(parent));
  return compactionsIn(child).some((hash) => !known.has(hash));
}

/** How many items a fork took over: up to the last model output or prompt of the parent's. */
function inheritedLength(parent: Print, child: Print): number {
  const prompts = new Set(parent.items.filter(([role]) => role === "user").map(([, hash]) => hash));
  const isInherited = ([role, hash]: ItemPrint): boolean =>
    role === "model" || role === "spawn" || prompts.has(hash);
  return child.items.slice(0, child.sent).findLastIndex(isInherited) + 1;
}

/**
 * How many of the parent's items must match. A difference in or just after a response with a spawn
 * call is expected: the two answer that call differently, and a child may lack the whole response.
 */
function lengthBeforeParting({ items, sent }: Print, child: Print): number {
  const parting = items.findIndex(([, hash], at) => hash !== child.items[at]?.[1]);
  if (parting < 0 || parting >= sent) return sent;
  const roleAt = (at: number): string | undefined => items[at]?.[0];
  if (roleAt(parting) === "user") return sent;

  // Find the response that holds the first difference, or that the differing output answers.
  const isFromModel = (at: number): boolean => roleAt(at) === "model" || roleAt(at) === "spawn";
  let [start, end] = [parting, parting];
  while (roleAt(start) === "output" && start > 0) start--;
  while (isFromModel(start - 1)) start--;
  while (isFromModel(end)) end++;
  return items.slice(start, end).some(([role]) => role === "spawn") ? parting : sent;
}
