import { parseEmbedded, parseJson } from "../json/lossless.js";
import { outline, textOf } from "../json/outline.js";
import { withEscapedBreaks } from "../json/raw-breaks.js";
import { asList, asObject, isObject, type JsonObject } from "../json/values.js";
import { meetsSchema } from "../schema/check.js";
import { editScalars, type Scalar } from "../schema/edit-scalars.js";
import { looksLikePatch } from "../tools/patches.js";
import { repairNumbers } from "./numbers.js";

/** A string that starts with a bracket. Most arguments have none. */
const QUOTED_BRACKET = /"(?:\s|\\[nrt])*[[{]/;

/** The text of a JSON object, with its required argument named and its lists and objects unquoted. */
export function repairShape(text: string, schema: JsonObject): string {
  const named = withRequiredName(text, schema);
  return QUOTED_BRACKET.test(named) ? editScalars(named, schema, unquoted) : named;
}

/** Whether the arguments meet the schema once `call-numbers`, which runs later, has had its turn. */
export const isUsable = (text: string, schema: JsonObject): boolean =>
  meetsSchema(repairNumbers(text, schema), schema);

function withRequiredName(text: string, schema: JsonObject): string {
  const [required, ...more] = asList(schema.required);
  if (typeof required !== "string" || more.length > 0) return text;
  const { members } = outline(text);
  if (!members || members.has(required)) return text;
  const declared = asObject(schema.properties) ?? {};
  // A second unknown argument may be a part of the first, as `args` is of `command`.
  const [stray, ...others] = [...members.keys()].filter((name) => !Object.hasOwn(declared, name));
  if (stray === undefined || others.length > 0) return text;
  if (!canStandFor(stray, asObject(parseJson(text))?.[stray], required)) return text;
  const printed = [...members].map(
    ([name, node]) => `${JSON.stringify(name === stray ? required : name)}:${textOf(text, node)}`,
  );
  return `{${printed.join()}}`;
}

/** What models call a tool's main argument, by the kind of thing that it is. */
const KINDS = { command: /^(command|cmd)/i, patch: /^(patch|diff)/i };

/** A new name never makes a value another kind of thing. `input` can mean any. */
function canStandFor(sent: string, value: unknown, required: string): boolean {
  if (!/^(input|command|cmd|patch)$/.test(sent)) return false;
  if (required === "input") return true;
  if (looksLikePatch(value) || sent === "patch") return KINDS.patch.test(required);
  return sent === "input" || KINDS.command.test(required);
}

function unquoted({ text, allows }: Scalar): string | undefined {
  if (!text.startsWith('"') || allows("string")) return undefined;
  const inner = withEscapedBreaks(String(parseJson(text)));
  const value = parseEmbedded(inner);
  const isWanted = Array.isArray(value) ? allows("array") : isObject(value) && allows("object");
  return isWanted ? inner.trim() : undefined;
}
