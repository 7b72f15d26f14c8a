import type { Switches } from "../needs/needs.js";
import { BUILT_IN_RULES } from "../rules/registry.js";
import type { Explanation } from "../rules/rule.js";

/** For each list: what an entry of it is, and what is given up. */
const LISTS = [
  ["dropTools", "the tool type", "the model now goes without such tools"],
  [
    "dropToolFields",
    "the tool member",
    "tools now go without it, or are left out if it limits them",
  ],
  ["dropKeywords", "the schema keyword", "arguments are no longer held to it"],
  ["dropFields", "the field", "the backend's default now holds"],
  ["dropValues", "the value", "the nearest effort, or else the backend's default, now holds"],
  [
    "dropItems",
    "the item type",
    "the model now gets only the text of such items, and none of reasoning",
  ],
  ["dropItemFields", "the item member", "items now go without it"],
  ["dropChatFields", "the chat field", "requests now go without it"],
  ["dropRoles", "the role", "its messages now go in the nearest other role"],
] as const;

/** Says what a lesson is about, and what it gives up. */
export function explainLesson(lesson: Switches, when: readonly string[] = []): Explanation {
  const explanation = explainSwitches(lesson);
  if (when.length === 0) return explanation;
  const parts = when.map((each) =>
    each.startsWith("tools=") ? "one set of tools" : `\`${each}\``,
  );
  return {
    ...explanation,
    problem: `${explanation.problem}, in requests with ${parts.join(" and ")}`,
  };
}

function explainSwitches(lesson: Switches): Explanation {
  if (lesson.dialect) {
    const remedy =
      "requests now go to Chat Completions, which has no hosted tools and stores nothing";
    return { problem: "The backend has no Responses API", remedy };
  }
  for (const [list, noun, remedy] of LISTS) {
    const entries = lesson[list]?.map((entry) => `\`${entry}\``) ?? [];
    if (entries.length > 0) {
      return { problem: `The backend refused ${noun} ${entries.join(", ")}`, remedy };
    }
  }
  if (lesson.maxTools !== undefined) {
    const problem = `The backend refused more than ${lesson.maxTools} tools`;
    return { problem, remedy: "the last MCP and grouped tools are now left out" };
  }
  const rules = BUILT_IN_RULES.filter(({ id }) => lesson.rules?.some((each) => each === id));
  const jobs = rules.map(({ id, summary }) => `\`${id}\` (${summary.replace(/\.$/, "")})`);
  return {
    problem: "The backend refused the request as it was",
    remedy: `these rules are now on: ${jobs.join(", ")}`,
  };
}

/** For cures that were tried together. The rules that they turn on say what changed. */
export const UNPROVEN: Explanation = {
  problem: "The backend refused the request, and did not say which part",
  remedy: "it went in a plainer form, and later turns find out how much of that is needed",
};
