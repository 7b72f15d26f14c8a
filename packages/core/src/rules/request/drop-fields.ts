import { withValue } from "../../json/paths.js";
import type { JsonObject } from "../../json/values.js";
import type { RequestContext, RequestRule } from "../request-rule.js";

export const dropFields: RequestRule = {
  id: "drop-fields",
  summary: "Remove the request fields that the profile lists.",
  isRoutine: true,
  rewrite: (request, { plan, report }) => withoutFields(request, plan.dropFields, report),
};

export const withoutFields = (
  request: JsonObject,
  paths: readonly string[],
  report: RequestContext["report"],
): JsonObject =>
  paths.reduce((current, path) => {
    const next = withValue(current, path, undefined);
    if (next !== current) {
      report({
        problem: `The backend does not take \`${path}\``,
        remedy: "it was removed",
        ...(path === "max_output_tokens" && { isRoutine: false }),
      });
    }
    return next;
  }, request);
