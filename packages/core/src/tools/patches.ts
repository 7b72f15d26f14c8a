// The format of `apply_patch`, and the wrappings in which models send it.
import { unfenced } from "../json/fence.js";
import { parseEmbedded } from "../json/lossless.js";
import { asObject } from "../json/values.js";
import type { ToolIdentity } from "../protocol/identity.js";
import type { Catalog, CatalogTool } from "./catalog.js";

export const PATCH_TOOL = "apply_patch";

/** In a file's lines, a marker comes after `+`, `-` or a space, so only one at the margin counts. */
const MARKER = /^\*+ ?(Begin Patch|End Patch|End of File)[ *]*$/;
const HEADER = /^\*{3} (?:(?:Add|Update|Delete) File|Move to): ./;
const CHANGE = /^(?:[-+ ]|@@|\r?$)/;
const HEREDOC = /^apply_patch <<[ ]?(['"]?)(\w+)\1\n/;

export const isPatchTool = ({ namespace, name }: ToolIdentity): boolean =>
  namespace === "" && name === PATCH_TOOL;

/** How a patch begins, in this format and in the others that models write. */
const ANY_PATCH =
  /^\s*(```\w*\s*)?(\*+ ?(Begin Patch|(Add|Update|Delete) File:)|diff -|--- .*\n\+\+\+ |@@|Index: |From [\da-f]{40} |<{7} )/;

export const looksLikePatch = (text: unknown): boolean =>
  typeof text === "string" && ANY_PATCH.test(text.slice(0, 1024));

export const filesInPatch = (text: unknown): string[] =>
  typeof text === "string"
    ? (text.match(/(?<=^\*{3} (?:(?:Add|Update|Delete) File|Move to): ).*\S/gm) ?? [])
    : [];

/** Whether the backend holds a custom tool's input to a grammar. One that was lowered has none. */
export const hasGrammar = (tool: CatalogTool, catalog: Catalog): boolean =>
  asObject(tool.declaration.format)?.type === "grammar" &&
  !catalog.behindAlias({ ...tool, kind: "function" });

/** The one whole patch that the text holds and nothing else. A sound patch is given back as it is. */
export function readPatch(sent: string): string | undefined {
  const bare = unfenced(sent) ?? sent;
  const command = commandIn(bare) ?? bare;
  const text = unfenced(command) ?? command;
  const lines = text.trim().split("\n");
  const markers = lines.map((line) => MARKER.exec(line.trimEnd())?.[1]);
  if (markers[0] !== "Begin Patch" || markers.at(-1) !== "End Patch") return undefined;
  const isBody = (line: string, at: number): boolean =>
    HEADER.test(line) || (at > 0 && (CHANGE.test(line) || markers[at + 1] === "End of File"));
  if (lines.length < 3 || !lines.slice(1, -1).every(isBody)) return undefined;
  if (lines.every((line, at) => !markers[at] || line.trimEnd() === `*** ${markers[at]}`)) {
    return text;
  }
  // Stars on the markers come with stars on the headers, which would end up in a file's name.
  const mended = lines.map((line, at) => {
    if (markers[at]) return `*** ${markers[at]}`;
    return HEADER.test(line) ? line.replace(/ \*{3}\r?$/, "") : line;
  });
  return mended.join("\n") + (text.endsWith("\n") ? "\n" : "");
}

/** The argument of `apply_patch` in a JSON command. With a `workdir` beside it, it means more. */
function commandIn(text: string): string | undefined {
  const parsed = parseEmbedded(text);
  const [only, ...others] = Object.entries(asObject(parsed) ?? {});
  const command =
    only && others.length === 0 && /^(input|command|cmd|patch)$/.test(only[0]) ? only[1] : parsed;
  if (typeof command === "string") return heredocIn(command) ?? command;
  if (!Array.isArray(command)) return undefined;
  const last: unknown = command.at(-1);
  if (typeof last !== "string") return undefined;
  if (command.length === 2 && command[0] === PATCH_TOOL) return last;
  const isShell = command.length === 3 && /^(ba|z)?sh -l?c$/.test(command.slice(0, 2).join(" "));
  return isShell ? heredocIn(last) : undefined;
}

function heredocIn(script: string): string | undefined {
  const [opening, quote, word = ""] = HEREDOC.exec(script) ?? [];
  const rest = script.slice(opening?.length).trimEnd();
  if (!opening || !rest.endsWith(`\n${word}`)) return undefined;
  // With a bare delimiter, the shell would expand these.
  return quote || !/[$`\\]/.test(rest) ? rest.slice(0, -word.length) : undefined;
}
