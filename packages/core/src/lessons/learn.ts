// Picks the repair for a refusal: the smallest one that changes the request.
import { withoutEnvelope } from "@callward/chat";
import { printJson } from "../json/lossless.js";
import { asObject, type JsonObject, objectsIn } from "../json/values.js";
import type { Switches } from "../profiles/profile.js";
import type { Refusal } from "../refusals/read-refusal.js";
import type { Outgoing } from "../request/rewrite-request.js";
import { withRepair } from "../request/repairs.js";
import { isNamedKind } from "../protocol/identity.js";
import type { Repair } from "./repair.js";
import { repairsFor } from "./repairs-for.js";

/** What refusals have brought in. */
export interface Learned {
  readonly repairs: readonly string[];
  readonly lessons: readonly Switches[];
}

interface Learner {
  /** What the backend gets with these repairs and lessons. */
  rewrite(learned: Learned): Outgoing;
  /** Asked of each lesson before it is tried. */
  mayLearn(lesson: Switches): boolean;
}

const textOf = ({ request, chatRequest }: Outgoing): string =>
  chatRequest ? JSON.stringify(chatRequest) : printJson(request);

/** @param known The attempt that was refused. */
export function learnFrom(refusal: Refusal, known: Learned & Outgoing, learner: Learner): Learned {
  const apply = (repair: Repair): Learned =>
    "lesson" in repair
      ? { ...known, lessons: [...known.lessons, repair.lesson] }
      : { ...known, repairs: withRepair(known.repairs, repair.rule, repair.targets) };

  const repairs = repairsFor(refusal, known, known.repairs);
  const working = repairs.find((repair) => {
    if ("lesson" in repair && !learner.mayLearn(repair.lesson)) return false;
    const tried = learner.rewrite(apply(repair));
    return !tried.problem && textOf(tried) !== textOf(known);
  });
  // A history rule that may not change the request can still report what it finds.
  const chosen = working ?? repairs.find((repair) => "rule" in repair);
  return chosen ? apply(chosen) : known;
}

/** Skips the lessons that would drop a forced tool, a price tier or a compaction from this request. */
export function lessonsFor(request: JsonObject, lessons: readonly Switches[]): readonly Switches[] {
  if (lessons.length === 0) return lessons;
  const forced = forcedTools(request);
  const isPriced = !/^(auto|default|undefined|null)$/.test(String(request.service_tier));
  return lessons.filter(({ dialect, dropTools = [], dropToolFields = [], ...lesson }) => {
    if (dialect) return forced.length === 0 && suitsChat(request);
    const tiers = ["service_tier", `service_tier=${String(request.service_tier)}`];
    const dropped = [...(lesson.dropFields ?? []), ...(lesson.dropValues ?? [])];
    if (isPriced && dropped.some((entry) => tiers.includes(entry))) return false;
    return !forced.some(
      (tool) =>
        dropTools.includes(String(tool.type)) ||
        dropToolFields.some((field) => tool[field] === false),
    );
  });
}

/** A request on a WebSocket has found the Responses API, and a foreign compaction would be lost. */
const suitsChat = ({ type, input }: JsonObject): boolean =>
  type !== "response.create" &&
  !objectsIn(input).some((item) => item.type === "compaction" && withoutEnvelope(item) === item);

/** The built-in tools of which the model must call one. */
function forcedTools({ tools, tool_choice }: JsonObject): JsonObject[] {
  const declared = objectsIn(tools);
  const choice = asObject(tool_choice);
  const isRequired = tool_choice === "required" || choice?.mode === "required";
  const offered = choice ? objectsIn(choice.tools ?? [choice]) : declared;
  const isForced = choice?.type === "allowed_tools" ? isRequired : isRequired || choice;
  if (!isForced || offered.some(({ type }) => isNamedKind(type) || type === "namespace")) return [];
  // `web_search` in a choice also means its dated and preview forms.
  return declared.filter((tool) =>
    offered.some(({ type }) => String(tool.type).startsWith(String(type))),
  );
}
