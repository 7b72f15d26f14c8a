import { mergeSwitches } from "@callward/core/internal";
import { printable, type UsedLesson } from "@callward/proxy/internal";
import { profileBlock } from "./profile-block.js";

/** A `[[profiles]]` block for each model's lessons, as lines. Its `models` puts it in force. */
export function lessonProfiles(lessons: readonly UsedLesson[]): string[] {
  const models = new Set(lessons.map(({ model }) => model));
  return [...models].flatMap((model) => {
    const block = profileBlock({
      name: `learned-${model ?? "default"}`,
      // A glob in the config file can hold no spaces, commas or quotes.
      models: model === undefined ? undefined : [model.replace(/[^\w.:/@-]/g, "?")],
      ...mergeSwitches(lessons.flatMap((each) => (each.model === model ? each.switches : []))),
    });
    return ["", ...block.split("\n").map(printable)];
  });
}
