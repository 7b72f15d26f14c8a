import { valueAt, withValue } from "../../json/paths.js";
import { keepIfSame } from "../../json/values.js";
import { EFFORT, effortsNear } from "../../protocol/efforts.js";
import type { RequestRule } from "../request-rule.js";

/** How `dropValues` names a value: a string as it is, and anything else as JSON. */
export const entryFor = (path: string, value: unknown): string =>
  `${path}=${typeof value === "string" ? value : JSON.stringify(value)}`;

export const dropValues: RequestRule = {
  id: "drop-values",
  summary: "Remove the values that the profile lists. An effort becomes the nearest other one.",
  isRoutine: true,
  rewrite: (request, { plan, report }) =>
    plan.dropValues.reduce((current, entry) => {
      const path = entry.slice(0, entry.indexOf("="));
      const sent = valueAt(current, path);
      const isOther = (value: unknown): boolean => entryFor(path, value) !== entry;
      const rest = Array.isArray(sent) ? keepIfSame(sent, sent.filter(isOther)) : undefined;
      if (sent === undefined || (rest ? rest === sent : isOther(sent))) return current;
      const nearest = effortsNear(path === EFFORT && sent).find(
        (effort) => !plan.dropValues.includes(entryFor(path, effort)),
      );
      report({
        problem: `The backend does not take \`${entry}\``,
        remedy: nearest ? `\`${nearest}\` was sent` : "it was removed",
      });
      return withValue(current, path, rest ?? nearest);
    }, request),
};
