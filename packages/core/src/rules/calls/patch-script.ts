import { patch } from "../../json/lossless.js";
import { asText, type JsonObject } from "../../json/values.js";
import { isFinished, isNamedCall, retarget } from "../../protocol/calls.js";
import { identityOfCall } from "../../protocol/identity.js";
import { toolOf } from "../../operations/operation.js";
import { hasGrammar, isPatchTool, PATCH_TOOL, readPatch } from "../../tools/patches.js";
import type { ItemRule } from "../reply-rule.js";

const SCRIPT_TOOL = { kind: "custom", namespace: "", name: "exec" };

export const patchScript: ItemRule = {
  id: "patch-script",
  summary: "In code mode, turn a patch that is in no script into a script that applies it.",
  isRepair: true,
  start({ catalog }) {
    const exec = catalog.find(SCRIPT_TOOL);
    // Its description lists the tools that a script can call.
    if (!exec || !asText(exec.declaration.description)?.includes(PATCH_TOOL)) {
      return { mayChange: () => false };
    }
    const toolFor = (call: JsonObject): unknown => catalog.declarationFor(identityOfCall(call));
    // Codex applies a custom call to `apply_patch` though it is undeclared, but no function call.
    const isLost = (call: JsonObject): boolean =>
      call.type === "function_call" && !toolFor(call) && isPatchTool(toolOf(call, catalog));
    return {
      mayChange: (added) => toolFor(added) === exec && !hasGrammar(exec, catalog),

      inspect(call, { document }) {
        if (!isNamedCall(call) || !isFinished(call)) return undefined;
        if (toolFor(call) !== exec && !isLost(call)) return undefined;
        const script = retarget(call, exec, document);
        const sent = asText(script.input) ?? "";
        // A JSON string or list is a valid script too, which only holds the patch as data.
        const found = /^\s*["[]/.test(sent) && !isLost(call) ? undefined : readPatch(sent);
        if (found === undefined) return undefined;
        const input = `text(await tools.${PATCH_TOOL}(${JSON.stringify(found)}));`;
        return {
          problem: "In code mode, a patch came with no script to apply it",
          remedy: "it was put in one",
          items: [patch(script, { input })],
        };
      },
    };
  },
};
