import { canonical } from "../../json/canonical.js";
import { textNestsDeeperThan } from "../../json/depth.js";
import { looseObjects } from "../../json/loose-objects.js";
import { parseJson, patch } from "../../json/lossless.js";
import { outline } from "../../json/outline.js";
import { asObject, type JsonObject } from "../../json/values.js";
import { isFinished } from "../../protocol/calls.js";
import { identityOfCall } from "../../protocol/identity.js";
import { splitCall } from "../../protocol/split-call.js";
import { MAX_DEPTH } from "../../operations/operation.js";
import { isUsable, repairShape } from "../../repairs/shape.js";
import type { ItemRule } from "../reply-rule.js";

/** The parameters of a custom tool that is called as a function. */
const FREE_TEXT = { properties: { input: { type: "string" } }, required: ["input"] };

export const callSyntax: ItemRule = {
  id: "call-syntax",
  summary:
    "Repair arguments that are in a fence, have a trailing comma or a raw line break, or are glued to others.",
  isRepair: true,
  start: ({ catalog, sideEffects }) => ({
    inspect(call) {
      const sent = call.arguments;
      if (call.type !== "function_call" || typeof sent !== "string") return undefined;
      if (!isFinished(call) || parseJson(sent) !== undefined) return undefined;
      const tool = catalog.declarationFor(identityOfCall(call));
      if (!tool || textNestsDeeperThan(MAX_DEPTH, sent)) return undefined;
      const schema: JsonObject =
        tool.kind === "custom" ? FREE_TEXT : (asObject(tool.declaration.parameters) ?? {});
      const objects = looseObjects(sent);
      // Each keystroke answers another question, so `dedupe` decides on those.
      const texts = sideEffects(tool)?.session ? objects : withoutDoubles(objects);
      if (texts.length === 0) return undefined;
      const shaped = texts.map((text) => repairShape(text, schema));
      if (!areAlike(shaped) || !shaped.every((text) => isUsable(text, schema))) return undefined;
      const parts = texts.map((text) => ({ arguments: text }));
      if (parts.length > 1) {
        return {
          problem: "The call holds the arguments of several calls",
          remedy: "it was split",
          items: splitCall(call, parts),
        };
      }
      return {
        problem: "The call's arguments are not JSON as sent",
        remedy: "the one object in them was kept",
        items: parts.map((part) => patch(call, part)),
      };
    },
  }),
};

/** Some backends write the arguments twice running. One that comes again later may be meant. */
function withoutDoubles(texts: readonly string[]): string[] {
  const values = texts.map((text) => canonical(text, outline(text)));
  return texts.filter((_, at) => values[at] !== values[at - 1]);
}

/** Objects with no argument in common may as well be the pieces of one call. */
function areAlike(texts: readonly string[]): boolean {
  const [first, ...others] = texts.map((text) => new Set(outline(text).members?.keys()));
  return others.every((names) => [...names].some((name) => first?.has(name)));
}
