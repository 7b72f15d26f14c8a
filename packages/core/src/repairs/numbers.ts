import { INTEGER_ARGUMENTS } from "../agents/codex.js";
import { asInteger, isNumberLiteral } from "../json/numbers.js";
import type { JsonObject } from "../json/values.js";
import { editScalars, type Scalar } from "../schema/edit-scalars.js";

/** The JSON text with each number in a form that its schema takes. All else keeps its text. */
export const repairNumbers = (text: string, root: JsonObject): string =>
  editScalars(text, root, asWanted);

function asWanted({ text, argument = "", allows }: Scalar): string | undefined {
  const isQuoted = text.startsWith('"');
  const literal = isQuoted ? text.slice(1, -1) : text;
  if (!isNumberLiteral(literal) || /^-?\d+$/.test(text)) return undefined;
  const allowsFraction = allows("number");
  if (!allowsFraction && !allows("number", "integer")) return undefined;
  if (isQuoted && allows("string")) return undefined;
  if (!allowsFraction) return asInteger(literal);
  return (INTEGER_ARGUMENTS.has(argument) && asInteger(literal)) || literal;
}
