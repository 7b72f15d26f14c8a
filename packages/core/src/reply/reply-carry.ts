import type { CarryState } from "../carry.js";
import type { DeclarationList } from "../tools/declarations.js";
import type { Injections } from "./injections.js";
import { widthOf } from "./item.js";
import { owedOutputs } from "./owed-outputs.js";
import type { ReplySetup } from "./reply-setup.js";
import type { ResponseGuard } from "./response-guard.js";

/** How far a reply's last response has come. */
interface ReplyState {
  readonly guard: ResponseGuard;
  /** As the client knows it. */
  readonly responseId: string | undefined;
  /** As the backend last gave it. */
  readonly issuedId: string | undefined;
  readonly isOver: boolean;
  readonly seen: ReadonlyMap<string, number>;
  readonly declarations: readonly DeclarationList[];
  readonly injections: Injections | undefined;
}

/** Sums up a response for the chain's next request, and for a later read. */
export function carryOf(setup: ReplySetup, reply: ReplyState): CarryState {
  const { itemRules, tracker } = reply.guard;
  const { declared, lessons, earlier, isRewritten, isBackground, isStored } = setup;
  const before = earlier?.carry;
  const widths = new Map(before?.rereading?.widths);
  for (const item of tracker.items) widths.set(item.position, widthOf(item));
  const textTurn = setup.textFilter?.hasCalls ? setup.turn : before?.rereading?.textTurn;
  const isChanged =
    isRewritten || textTurn !== undefined || tracker.items.some((item) => item.replacement);
  const rereading = {
    request: declared,
    ...(textTurn !== undefined && { textTurn }),
    ...(lessons.length > 0 && { lessons }),
    seen: [...new Map([...reply.seen, ...(before?.rereading?.seen ?? [])])],
    effects: [...itemRules.effects.entries],
    widths: [...widths].filter(([, width]) => width !== 1),
  };
  const unanswered = itemRules.decisions.filter((call) => !reply.injections?.answered.has(call));
  const responseId = reply.responseId ?? before?.responseId;
  const issuedId = before?.issuedId ?? reply.issuedId;
  const calls = { delivered: [], rejections: [], ...itemRules.carry() };
  return {
    // A read that stopped halfway knows less of the calls than the one before it.
    ...(before && !reply.isOver ? before : { ...calls, owed: owedOutputs(unanswered) }),
    version: 1,
    responseId,
    ...(issuedId && issuedId !== responseId && { issuedId }),
    declarations: [...reply.declarations],
    rereading: isStored && (isChanged || isBackground || before?.rereading) ? rereading : undefined,
  };
}
