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

function isCompacted(parent: Print, child: Print): boolean {
  const known = new Set(parent.items.map(([, hash]) => hash));
  return child.items.some(([role, hash]) => role === "compaction" && !known.has(hash));
}

/** What follows the last item that a child can only have from its parent is its own task. */
function inheritedLength(parent: Print, child: Print): number {
  const prompts = new Set(parent.items.filter(([role]) => role === "user").map(([, hash]) => hash));
  const isInherited = ([role, hash]: ItemPrint): boolean =>
    role === "model" || role === "spawn" || prompts.has(hash);
  return child.items.slice(0, child.sent).findLastIndex(isInherited) + 1;
}

/** Parent and child answer a spawn call differently, and a child may lack its whole response. */
function lengthBeforeParting({ items, sent }: Print, child: Print): number {
  const parting = items.findIndex(([, hash], at) => hash !== child.items[at]?.[1]);
  if (parting < 0 || parting >= sent) return sent;
  const roleAt = (at: number): string | undefined => items[at]?.[0];
  if (roleAt(parting) === "user") return sent;

  // The response that the parting falls in, or whose outputs it falls in.
  const isFromModel = (at: number): boolean => roleAt(at) === "model" || roleAt(at) === "spawn";
  let [start, end] = [parting, parting];
  while (roleAt(start) === "output" && start > 0) start--;
  while (isFromModel(start - 1)) start--;
  while (isFromModel(end)) end++;
  return items.slice(start, end).some(([role]) => role === "spawn") ? parting : sent;
}
