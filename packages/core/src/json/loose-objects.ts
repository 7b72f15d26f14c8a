import { unfenced } from "./fence.js";
import { parseJson } from "./lossless.js";
import { withEscapedBreaks } from "./raw-breaks.js";
import { scan } from "./scan.js";

/**
 * The JSON objects that the text consists of, allowing for a fence around them, trailing commas
 * and raw line breaks. Gives none unless all of the text is read and every object is whole.
 */
export function looseObjects(sent: string): string[] {
  const text = withEscapedBreaks(unfenced(sent) ?? sent);
  const objects: string[] = [];
  let object = "";
  let copied = 0;
  /** Where the last two tokens start. */
  let [beforeLast, last] = [-1, -1];
  let end = -1;
  const stray = scan(text, (char, depth, at) => {
    if (" \t\r\n".includes(char)) return false;
    if (end === last) {
      if (char !== "{" && !(char === "," && text[last] === "}")) return true;
      [object, copied] = ["", at];
    }
    // In `[,]` the comma follows no value, so one may be missing.
    if ("}]".includes(char) && text[last] === "," && !"[{".includes(text.charAt(beforeLast))) {
      object += text.slice(copied, last);
      copied = last + 1;
    }
    if (depth === 0) end = at;
    if (depth === 0 && char !== ",") objects.push(object + text.slice(copied, at + 1));
    [beforeLast, last] = [last, at];
    return false;
  });
  const isWhole = stray < 0 && end === last && text[last] === "}";
  return isWhole && objects.every((each) => parseJson(each) !== undefined) ? objects : [];
}
