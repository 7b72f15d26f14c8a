// A repair makes a call run that the client would have rejected, so its result is checked first.
import { parseJson } from "../json/lossless.js";
import { asObject, type JsonObject } from "../json/values.js";
import { identityOfCall } from "../protocol/identity.js";
import type { Catalog } from "../tools/catalog.js";
import { batchIn } from "../tools/parallel.js";
import { isPatchTool, looksLikePatch } from "../tools/patches.js";
import { isAllowed } from "../tools/tool-choice.js";

const SHELL_TOOL = /shell|(ba|z|^)sh$|terminal|command|cmd/i;
const COMMAND_ARGUMENT = /^(cmd|commands?|script)$/;

/** Gives the reason why the client must not get this repaired call, if there is one. */
export function harmOfRepair(
  call: JsonObject,
  catalog: Catalog,
  toolChoice: unknown,
): string | undefined {
  const calls = batchIn(call, catalog)?.calls.filter((each) => each !== undefined) ?? [call];
  for (const each of calls) {
    const sent = identityOfCall(each);
    const tool = catalog.resolve(sent) ?? sent;
    const hasTwin = catalog.find({ ...tool, namespace: "" }) !== undefined;
    if (!isAllowed(tool, toolChoice, hasTwin)) return "`tool_choice` rules its tool out";
    // A shell would run the patch's context lines as commands.
    if (!isPatchTool(tool) && commandsIn(each, tool.name).some(looksLikePatch)) {
      return "a repair would give a patch to a shell";
    }
  }
  return undefined;
}

function commandsIn({ input, arguments: text }: JsonObject, toolName: string): unknown[] {
  const isShell = SHELL_TOOL.test(toolName);
  const args = Object.entries(asObject(typeof text === "string" && parseJson(text)) ?? { input });
  return args.flatMap(([name, value]) =>
    COMMAND_ARGUMENT.test(name) || (isShell && name === "input") ? value : [],
  );
}
