import { patch } from "../../json/lossless.js";
import { asObject, asText } from "../../json/values.js";
import { toolOf } from "../../operations/operation.js";
import { isFinished, isNamedCall, payloadText } from "../../protocol/calls.js";
import { identityOfCall } from "../../protocol/identity.js";
import type { CatalogTool } from "../../tools/catalog.js";
import { isPatchTool, PATCH_TOOL, readPatch } from "../../tools/patches.js";
import type { ItemRule } from "../reply-rule.js";

/** Codex's shell tools, and the argument of each. It applies such a command itself, whatever is on the PATH. */
const SHELLS = [
  ["exec_command", "cmd"],
  ["shell_command", "command"],
] as const;

export const patchCommand: ItemRule = {
  id: "patch-command",
  summary:
    "Where the client offers no patch tool, turn a call to `apply_patch` into the command that applies it.",
  isRepair: true,
  start: ({ catalog }) => ({
    mayChange: () => false,

    inspect(call) {
      // Codex applies a custom call to `apply_patch` though it is undeclared, but no function call.
      if (call.type !== "function_call" || !isNamedCall(call) || !isFinished(call)) {
        return undefined;
      }
      if (catalog.declarationFor(identityOfCall(call)) || !isPatchTool(toolOf(call, catalog))) {
        return undefined;
      }
      const [name, argument] =
        SHELLS.find(([each, key]) =>
          takesScript(catalog.find({ kind: "function", namespace: "", name: each }), key),
        ) ?? [];
      const found = argument && readPatch(payloadText(call));
      if (!found) return undefined;
      let delimiter = "PATCH";
      while (found.includes(delimiter)) delimiter += "_END";
      const command = `${PATCH_TOOL} <<'${delimiter}'\n${found.trim()}\n${delimiter}\n`;
      return {
        problem: "The model called `apply_patch`, which the client does not offer",
        remedy: "the patch was sent as a command that applies it",
        items: [
          patch(call, {
            name,
            namespace: undefined,
            arguments: JSON.stringify({ [argument]: command }),
          }),
        ],
      };
    },
  }),
};

/** Another shell has no heredoc, and would run the patch's lines as commands. */
const takesScript = (tool: CatalogTool | undefined, argument: string): boolean =>
  asObject(asObject(asObject(tool?.declaration.parameters)?.properties)?.[argument])?.type ===
    "string" && !/powershell|windows/i.test(asText(tool?.declaration.description) ?? "");
