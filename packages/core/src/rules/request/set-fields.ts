import { parseJson, patch } from "../../json/lossless.js";
import { asObject, type JsonObject } from "../../json/values.js";
import type { RequestRule } from "../request-rule.js";

export const setFields: RequestRule = {
  id: "set-fields",
  summary: "Add the request fields that the profile lists, unless the client has sent them.",
  isRoutine: true,
  rewrite: (request, { plan, report }) =>
    plan.setFields.reduce((current, entry) => {
      const [path = "", text = ""] = entry.split(/=(.*)/s);
      const next = withDefault(current, path.split("."), parseJson(text) ?? text);
      if (next !== current) {
        report({ problem: `The profile sets \`${path}\``, remedy: "it was added" });
      }
      return next;
    }, request),
};

function withDefault(
  object: JsonObject,
  [key = "", ...rest]: readonly string[],
  value: unknown,
): JsonObject {
  const sent = Object.hasOwn(object, key) ? object[key] : undefined;
  if (rest.length === 0) return patch(object, { [key]: sent ?? value });
  const inner = asObject(sent ?? {});
  return inner ? patch(object, { [key]: withDefault(inner, rest, value) }) : object;
}
