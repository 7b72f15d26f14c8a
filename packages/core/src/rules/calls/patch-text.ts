import { parseJson, patch, printJson } from "../../json/lossless.js";
import { asList, asObject, type JsonObject } from "../../json/values.js";
import { isFinished } from "../../protocol/calls.js";
import { identityOfCall } from "../../protocol/identity.js";
import type { CatalogTool } from "../../tools/catalog.js";
import { hasGrammar, isPatchTool, readPatch } from "../../tools/patches.js";
import { toolOf } from "../../operations/operation.js";
import type { ItemRule } from "../reply-rule.js";

export const patchText: ItemRule = {
  id: "patch-text",
  summary: "Take a patch out of a fence or a JSON command, and stray stars off its markers.",
  isRepair: true,
  start: ({ catalog }) => ({
    // Under a grammar a patch is sound, and the user can watch it being written.
    mayChange(added) {
      if (added.type !== "custom_tool_call" || !isPatchTool(toolOf(added, catalog))) return false;
      const tool = catalog.declarationFor(identityOfCall(added));
      return !tool || !hasGrammar(tool, catalog);
    },

    inspect(call) {
      if (!isFinished(call) || !isPatchTool(toolOf(call, catalog))) return undefined;
      const repaired =
        call.type === "custom_tool_call"
          ? withPatchAt("input", call)
          : inArguments(call, catalog.declarationFor(identityOfCall(call)));
      if (repaired === call) return undefined;
      return {
        problem: "The patch is wrapped in something else, or has stray stars on its markers",
        remedy: "the plain patch was sent",
        items: [repaired],
      };
    },
  }),
};

function withPatchAt(name: string, holder: JsonObject): JsonObject {
  const sent = holder[name];
  return typeof sent === "string" ? patch(holder, { [name]: readPatch(sent) ?? sent }) : holder;
}

/** Other agents declare `apply_patch` as a function, whose one required argument is the patch. */
function inArguments(call: JsonObject, tool: CatalogTool | undefined): JsonObject {
  const [name, ...others] = asList(asObject(tool?.declaration.parameters)?.required);
  const sent = typeof call.arguments === "string" && asObject(parseJson(call.arguments));
  if (!sent || typeof name !== "string" || others.length > 0) return call;
  const repaired = withPatchAt(name, sent);
  return repaired === sent ? call : patch(call, { arguments: printJson(repaired) });
}
