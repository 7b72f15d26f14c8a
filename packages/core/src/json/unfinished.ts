import { parseJson } from "./lossless.js";
import { endOfString, scan } from "./scan.js";

/** What can finish the token at which JSON text stops, and the member that it is in. */
const ENDINGS = ["", "0", ":0", '"":0'];
const LITERALS = ["true", "false", "null"];

/** Whether the text is the start of a JSON object or array, and only lacks its end. */
export function isUnfinishedJson(text: string): boolean {
  if (!/^\s*[[{]/.test(text) || parseJson(text) !== undefined) return false;
  const closers: string[] = [];
  let isInString = false;
  scan(text, (char, _, at) => {
    isInString = char === '"' && endOfString(text, at) < 0;
    if (char === "{" || char === "[") closers.push(char === "{" ? "}" : "]");
    else if (char === "}" || char === "]") closers.pop();
  });
  const word = isInString ? "" : (/[a-z]{0,4}$/.exec(text.slice(-4))?.[0] ?? "");
  const literal = word && LITERALS.find((each) => each.startsWith(word));
  const start = text + (literal ? literal.slice(word.length) : "");
  // The string may have been cut inside an escape.
  const starts = isInString ? ['"', 'n"', '0000"'].map((rest) => text + rest) : [start];
  const tail = closers.reverse().join("");
  return starts.some((each) =>
    ENDINGS.some((ending) => parseJson(each + ending + tail) !== undefined),
  );
}
