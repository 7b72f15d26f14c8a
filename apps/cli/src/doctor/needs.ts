// What probes can show that a backend needs, beyond the profile that it has.
import { createGuard, type Switches } from "@callward/core";
import { mergeSwitches } from "@callward/core/internal";
import { describeLesson, type Probe } from "@callward/proxy/internal";

/** The built-in profile that asks least of a backend. */
export const STRICTEST = "functions-only";
export const CHAT = "chat-completions";

export interface Needs {
  /** The profile that the backend has. */
  readonly base: string;
  /** A built-in profile on top of that. */
  readonly added?: typeof STRICTEST | typeof CHAT | undefined;
  /** What `added` mends, or else what is amiss, in our own words. */
  readonly faults: readonly string[];
  readonly lessons: readonly Switches[];
}

/** No probe offers a hosted tool, so none is given up. If one is refused, a turn learns that. */
export function switchesOf(added: Needs["added"]): Switches {
  if (!added) return {};
  const { rules, dialect } = createGuard({ profile: added }).profile;
  return mergeSwitches([{ rules, dialect }]);
}

const REMEDIES = {
  [STRICTEST]: `Requests get the rules of the ${STRICTEST} profile.`,
  [CHAT]: "Requests are translated to Chat Completions.",
};

/** What the model is then not shown is left for turns to learn, since they also try without it. */
const withholds = ({ rules, dropTools, dropKeywords, dropValues, maxTools }: Switches): boolean =>
  rules?.includes("image-notes") === true ||
  [dropTools, dropKeywords, dropValues, maxTools].some(Boolean);

/** The part of a stored probe that says what was found. */
export function resultOf({
  base,
  added,
  faults,
  lessons: all,
}: Needs): Pick<Probe, "profile" | "switches" | "message" | "time"> {
  const lessons = all.filter((lesson) => !withholds(lesson));
  const sentences = [
    ...faults,
    added ? REMEDIES[added] : "",
    ...new Set(lessons.map(describeLesson)),
  ];
  return {
    profile: base,
    switches: mergeSwitches([switchesOf(added), ...lessons]),
    message: sentences.filter(Boolean).join(" ") || "Nothing more is needed.",
    time: Date.now(),
  };
}
