import { Findings } from "../findings.js";
import { digest } from "../json/digest.js";
import { patch } from "../json/lossless.js";
import type { JsonObject } from "../json/values.js";
import type { Plan } from "../plan.js";
import {
  addressOf,
  isNamedKind,
  keyOf,
  labelOf,
  legalName,
  type ToolIdentity,
} from "../protocol/identity.js";
import type { ToolRule } from "../rules/request-rule.js";
import { uncheckedIn } from "../schema/check.js";
import type { Catalog } from "../tools/catalog.js";
import {
  type DeclarationList,
  type Declared,
  identityOf,
  membersOf,
} from "../tools/declarations.js";

/** A tool as the client declared it, and as the backend gets it: `null` if it does not. */
export interface Rewritten {
  readonly before: Declared;
  readonly after: Declared | null;
}

const DROPPED = {
  problem: "The backend does not take this tool",
  remedy: "it was left out",
  isRoutine: true,
};

/**
 * Runs the tool rules over one request's declarations, and keeps the resulting names distinct.
 * Names are settled in the order of the request, so a name once given survives any extension.
 */
export class ToolRewriter {
  readonly #rules: readonly ToolRule[];
  readonly #itemRules: readonly ToolRule[];
  readonly #plan: Plan;
  readonly #catalog: Catalog;
  readonly #findings: Findings;
  readonly #budget = { copied: 0 };
  readonly #names = new Map<string, string>();
  /** Each address in use, and whether a rewrite made it up. */
  readonly #taken = new Map<string, boolean>();
  readonly #mentions = new Map<string, Declared>();
  readonly #touched = new Map<ToolRule, Set<string>>();

  constructor(rules: readonly ToolRule[], plan: Plan, catalog: Catalog, findings: Findings) {
    this.#rules = rules;
    this.#itemRules = rules.filter((rule) => "rewriteItem" in rule && plan.fixes(rule));
    this.#plan = plan;
    this.#catalog = catalog;
    this.#findings = findings;
  }

  list(list: DeclarationList): Rewritten[] {
    const applied = membersOf(list).map((before) => ({ before, after: this.#apply(before, true) }));
    // Forks may differ in their deferred tools. Putting those last keeps the others cached.
    const tools = [
      ...applied.filter((tool) => !isUndeferred(tool)),
      ...applied.filter(isUndeferred),
    ];
    // Tools that keep their name claim it first, so that a clash changes only a made-up name.
    for (const tool of tools) if (!isRenamed(tool)) this.#settle(tool);
    return tools.map((tool) => this.#settle(tool));
  }

  /** What became of a tool that a call or `tool_choice` names. It need not be declared. */
  mention(before: Declared): Declared | null {
    const key = keyOf(identityOf(before));
    const spelling = `${key}\n${before.group === undefined}`;
    const known = this.#mentions.get(spelling);
    if (known) return known;
    const tool = { before, after: this.#apply(before, false) };
    const { after } = this.#names.has(key) || isRenamed(tool) ? this.#settle(tool) : tool;
    // A long history names the same few tools again and again, and a settled name stays.
    if (after && this.#names.has(key)) this.#mentions.set(spelling, after);
    return after;
  }

  /** An input item that is no call, as the backend gets it: `null` if it does not. */
  item(sent: JsonObject, declared: readonly Declared[]): JsonObject | null {
    let item = sent;
    for (const rule of this.#itemRules) {
      const next = this.#findings.attempt(rule, () => rule.rewriteItem?.(item, declared));
      if (next === null) return null;
      item = next ?? item;
    }
    return item;
  }

  /** Whether a call to this ungrouped tool loses its `namespace`. It counts towards a finding. */
  removesNamespaceOf(name: string): boolean {
    const rule = this.#rules.find(({ removesNamespaces }) => removesNamespaces);
    if (rule) this.#touch(rule, name);
    return rule !== undefined && this.#plan.fixes(rule);
  }

  /** One finding for each rule, however many tools it rewrote. */
  report(): void {
    for (const [rule, tools] of this.#touched) {
      const [first] = tools;
      const others = tools.size > 1 ? ` (this and ${tools.size - 1} more)` : "";
      this.#findings.report(
        rule,
        { problem: rule.problem + others, remedy: rule.remedy, isRoutine: true },
        first,
      );
    }
  }

  #touch(rule: ToolRule, label: string): void {
    this.#touched.set(rule, (this.#touched.get(rule) ?? new Set<string>()).add(label));
  }

  #apply(before: Declared, isDeclaration: boolean): Declared | null {
    const label = labelOf(identityOf(before));
    let tool = before;
    for (const rule of this.#rules) {
      const next = this.#findings.attempt(
        rule,
        () => rule.rewrite(tool, this.#plan, this.#budget),
        label,
      );
      if (next === undefined || (next && losesConstraint(before, next))) continue;
      if (next === null) {
        if (isDeclaration) this.#findings.report(rule, DROPPED, label);
      } else if (isDeclaration || isReaddressed(tool, next)) {
        this.#touch(rule, label);
      }
      if (!this.#plan.fixes(rule)) continue;
      if (next === null) return null;
      tool = next;
    }
    if (isLoosened(before, tool)) this.#catalog.loosen(identityOf(before));
    return tool;
  }

  #settle(tool: Rewritten): Rewritten {
    const { before, after } = tool;
    if (!after || !isNamedKind(after.declaration.type)) return tool;
    const declared = identityOf(before);
    const wanted = identityOf(after);
    const name = this.#names.get(keyOf(declared)) ?? this.#claim(wanted, declared);
    const isLoadedEarlier = isUndeferred(tool) || before.source !== after.source;
    if (isRenamed(tool) || name !== wanted.name || isLoadedEarlier) {
      this.#catalog.move(declared, { ...wanted, name });
    }
    if (name === wanted.name) return tool;
    return { before, after: { ...after, declaration: patch(after.declaration, { name }) } };
  }

  #claim(wanted: ToolIdentity, declared: ToolIdentity): string {
    const isMadeUp = keyOf(wanted) !== keyOf(declared);
    let { name } = wanted;
    // If the client itself gave two tools one name, both keep it.
    const clashes = (): boolean => {
      const holderIsMadeUp = this.#taken.get(addressOf({ ...wanted, name }));
      return holderIsMadeUp !== undefined && (holderIsMadeUp || isMadeUp || name !== wanted.name);
    };
    while (clashes()) {
      name = legalName(`${wanted.name}_${digest([keyOf(declared), name]).slice(0, 8)}`);
    }
    this.#taken.set(addressOf({ ...wanted, name }), isMadeUp || name !== wanted.name);
    this.#names.set(keyOf(declared), name);
    return name;
  }
}

const isLoosened = ({ declaration: sent }: Declared, { declaration }: Declared): boolean =>
  sent.strict === true &&
  (declaration.strict !== true || declaration.parameters !== sent.parameters);

/** A client does not check a `strict` tool's arguments. So only what `strict-call` can check may go. */
function losesConstraint(before: Declared, after: Declared): boolean {
  if (!isLoosened(before, after)) return false;
  const { strict, parameters } = after.declaration;
  const kept = uncheckedIn(strict === true ? parameters : {});
  return [...uncheckedIn(before.declaration.parameters)].some((each) => !kept.has(each));
}

const isRenamed = ({ before, after }: Rewritten): boolean =>
  after !== null && keyOf(identityOf(before)) !== keyOf(identityOf(after));

/** Whether a call must be spelled differently now. */
export const isReaddressed = (before: Declared, after: Declared): boolean =>
  isRenamed({ before, after }) || Boolean(before.group) !== Boolean(after.group);

const isDeferred = ({ declaration, group }: Declared): boolean =>
  declaration.defer_loading === true || group?.defer_loading === true;

const isUndeferred = ({ before, after }: Rewritten): boolean =>
  after !== null && isDeferred(before) && !isDeferred(after);
