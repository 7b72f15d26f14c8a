import { chainOf } from "../../carry.js";
import { patch } from "../../json/lossless.js";
import { asText, editObjects, type JsonObject, objectsIn } from "../../json/values.js";
import { isPlainText, isTextPart, partsOf, roleOf } from "../../protocol/messages.js";
import { textIn } from "../../protocol/outputs.js";
import type { RequestRule } from "../request-rule.js";
import { noChains } from "../request/no-chains.js";

const problem = "The backend takes one system message only, at the start";

const isSystem = (item: JsonObject): boolean =>
  roleOf(item) === "system" || roleOf(item) === "developer";

export const systemFirst: RequestRule = {
  id: "system-first",
  summary: "Join the leading system and developer messages, and send later ones as the user's.",
  isRoutine: true,
  rewrite(request, { plan, report }) {
    if (!Array.isArray(request.input)) return request;
    const own = asText(request.instructions);
    // A chain keeps a request's input but not its `instructions`, so text moved there would be lost.
    const mayBeContinued = request.store !== false && !plan.needs(noChains);
    const leading = chainOf(request) || (own && mayBeContinued) ? [] : leadingIn(request.input);
    const isSound = !own && leading.length === 1 && leading[0]?.role === "system";
    const text = [own ?? [], leading.map((item) => textIn(item.content))].flat().join("\n\n");
    const parts = leading.flatMap(partsOf);
    const content = parts.every(isPlainText) ? text : parts;

    let seen = 0;
    const input = editObjects(request.input, (item) => {
      if (!isSystem(item)) return item;
      if (++seen > leading.length) {
        // Moving it to the start would cost the cached prompt.
        report({ problem, remedy: "a later one was sent in its place as a user message" });
        return patch(item, { role: "user" });
      }
      if (isSound) return item;
      report({ problem, remedy: "the leading ones were joined" });
      return own || seen > 1 ? [] : { type: "message", role: "system", content };
    });
    return patch(request, { input, ...(own && { instructions: text }) });
  },
};

/** The system and developer messages at the start, as far as they hold only text. */
function leadingIn(input: unknown): JsonObject[] {
  const items = objectsIn(input).filter(({ type }) => type !== "additional_tools");
  const end = items.findIndex((item) => !isSystem(item) || !partsOf(item).every(isTextPart));
  return end < 0 ? items : items.slice(0, end);
}
