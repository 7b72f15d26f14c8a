import { digest } from "../json/digest.js";
import type { RuleId } from "../names.js";

/** A wire API that a client may speak. */
export type ApiName = "responses" | "chat" | "messages";

/** A wire API in which a Responses client can be served. */
export type DialectName = Exclude<ApiName, "messages">;

/** What a backend needs. Each switch only adds a change, so two sets can be merged. */
export interface Switches {
  /** Ids of the rewrites and repairs that this backend needs. */
  readonly rules?: readonly RuleId[] | undefined;
  /** Tool types to leave out. `hosted` stands for every built-in type. */
  readonly dropTools?: readonly string[] | undefined;
  /** Members to remove from each tool declaration. */
  readonly dropToolFields?: readonly string[] | undefined;
  /** JSON Schema keywords to remove from each function's parameters. */
  readonly dropKeywords?: readonly string[] | undefined;
  /** Request fields to remove, as dotted paths. */
  readonly dropFields?: readonly string[] | undefined;
  /** Values of request fields that the backend refuses, as `path=value`. */
  readonly dropValues?: readonly string[] | undefined;
  /** Types of input items that the backend refuses. What is readable goes as a message. */
  readonly dropItems?: readonly string[] | undefined;
  /** Members to remove from each input item, as dotted paths. */
  readonly dropItemFields?: readonly string[] | undefined;
  /** `system` or `developer`. Such messages go in the other role, or as the user's if both are. */
  readonly dropRoles?: readonly string[] | undefined;
  /** Fields to remove from a Chat Completions or Messages request, as dotted paths. */
  readonly dropChatFields?: readonly string[] | undefined;
  /** Fields to add to the request that the backend gets, as `path=value`. A value is JSON, or else text. */
  readonly setFields?: readonly string[] | undefined;
  /** `chat` if requests must go to `/chat/completions`. */
  readonly dialect?: DialectName | undefined;
  /** Item types that the backend reads, so that `plain-items` leaves them alone. */
  readonly keepItems?: readonly string[] | undefined;
  /** The most tools that the backend takes. */
  readonly maxTools?: number | undefined;
}

/** Switches, and how callward came to know them. It is plain JSON, and holds no text of the user's. */
export interface Needs extends Switches {
  /**
   * `profile` and `server` are given beforehand. A refusal gives a `lesson`, which holds for the
   * backend and model, or needs of the `thread`, which mend a fault in its history.
   */
  readonly source: "profile" | "server" | "lesson" | "thread";
  /** `RULE:HASH` for each thing in the thread that a refusal pointed a rule at, such as an id. */
  readonly targets?: readonly string[] | undefined;
}

/** Each list switches on the rule that reads it. */
const RULE_OF_LIST = {
  dropTools: "drop-tools",
  dropToolFields: "drop-tool-fields",
  dropKeywords: "drop-keywords",
  dropFields: "drop-fields",
  dropValues: "drop-values",
  dropItems: "drop-items",
  dropItemFields: "drop-item-fields",
  dropRoles: "drop-roles",
  dropChatFields: "drop-chat-fields",
  setFields: "set-fields",
} as const;

type List = keyof typeof RULE_OF_LIST;
const RULE_LISTS = Object.keys(RULE_OF_LIST) as List[];
const LISTS = ["rules", "keepItems", ...RULE_LISTS] as const;

/** The lists of {@link Switches}, with none left out. */
export type Lists = Readonly<Record<(typeof LISTS)[number], readonly string[]>>;

export function mergeLists(all: readonly Switches[]): Lists {
  const lists: Record<string, readonly string[]> = {};
  for (const list of LISTS) {
    const given = all.filter((each) => each[list]);
    lists[list] = given.length > 0 ? [...new Set(given.flatMap((each) => each[list] ?? []))] : [];
  }
  return lists as Lists;
}

/** The stricter of several sets of switches is their union. */
export function mergeSwitches(all: readonly Switches[]): Switches {
  const limits = all.flatMap(({ maxTools }) => maxTools ?? []);
  const dialect = all.findLast((each) => each.dialect)?.dialect;
  return {
    ...Object.fromEntries(Object.entries(mergeLists(all)).filter(([, list]) => list.length > 0)),
    ...(limits.length > 0 && { maxTools: Math.min(...limits) }),
    ...(dialect && { dialect }),
  };
}

/** The ids of the rules that these switches turn on. */
export const rulesOf = (switches: Switches): string[] => [
  ...(switches.rules ?? []),
  ...RULE_LISTS.filter((list) => switches[list]?.length).map((list) => RULE_OF_LIST[list]),
  ...(switches.maxTools === undefined ? [] : ["max-tools"]),
];

export const targetOf = (ruleId: string, target: unknown): string => `${ruleId}:${digest(target)}`;

export function switchesOf(needs: Needs): Switches {
  const { source: _source, targets: _targets, ...switches } = needs;
  return switches;
}
