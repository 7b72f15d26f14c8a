// Tells markup that the model only shows from markup that it means: an echo, or an example.
import { memoized } from "../json/memoize.js";
import { asText, type JsonObject, objectsIn } from "../json/values.js";
import { isUserMessage, textIn } from "../protocol/outputs.js";
import { isModelOutput } from "../protocol/pairing.js";

/** A part of every syntax. */
const MARKER =
  /tool[_▁]call|(<|u003c)function=|DSML|\|>call tool=|\[TOOL_CALLS|\|(python_tag|message)\|/;

/** Words for a tool call, in the languages that models are most used in. */
const TOOL_CALL =
  /(tool|werkzeug)[ _-]?(call|use\b|invocation|aufruf)|function[ _-]calling|appels? d.outil|llamadas? (a|de) herramienta|chamadas? de ferramenta|вызов\S* инструмент|工具调用|ツール呼び出し|도구 호출/i;
const SHOWING =
  /\b(example|sample|format|syntax|markup|looks? like|show me|how (would|do) you|(do not|don.t|never|without) (run|execut))/i;
const CALLING = /\b(call(s|ing)?|invo[kc]\w+)\b/i;

/** Whether the user's last message is about calls. An example is then as likely as a real call. */
export function asksAboutCalls({ input }: JsonObject): boolean {
  const text = asText(input) ?? textIn(objectsIn(input).findLast(isUserMessage)?.content);
  const asksForExample = (line: string): boolean => SHOWING.test(line) && CALLING.test(line);
  return MARKER.test(text) || TOOL_CALL.test(text) || text.split("\n").some(asksForExample);
}

/** The texts of a request that the model did not write, and that hold markup. Few do. */
export const shownMarkup = ({ instructions, input }: JsonObject): string[] => [
  ...markupIn([instructions, asText(input)]),
  ...objectsIn(input)
    .filter((item) => memoized(hasMarkup, item))
    .flatMap(markupInItem),
];

const hasMarkup = (item: JsonObject): boolean => markupInItem(item).length > 0;

const markupInItem = (item: JsonObject): string[] =>
  isModelOutput(item) ? [] : markupIn([item.content, item.output]);

function markupIn(value: unknown, depth = 0): string[] {
  if (typeof value === "string") return MARKER.test(value) ? [value] : [];
  const isContainer = typeof value === "object" && value !== null && depth < 8;
  return isContainer ? Object.values(value).flatMap((inner) => markupIn(inner, depth + 1)) : [];
}

/** The lines of a text, without white space and without JSON's escapes, however often applied. */
const linesOf = (text: string): string[] =>
  text
    .replace(/\\+(u[\da-f]{4}|.?)/gi, (_, escape: string) => {
      if (escape.length > 1) return String.fromCharCode(Number.parseInt(escape.slice(1), 16));
      return escape === "n" ? "\n" : escape.replace(/[rt]/, "");
    })
    .replace(/[^\S\n]+/g, "")
    .split("\n");

/** Room for a path and a line number before each line. */
const MAX_PREFIX = 256;
/** A diff puts the lines that it removes between those of the file. */
const MAX_SKIPPED = 3;
const MAX_STEPS = 2_000_000;

/**
 * Whether the markup stands in this text, where each line may have a prefix, such as a line number
 * or a diff mark. If the search takes too long, it counts as found.
 */
export function isEcho(markup: string, text: string): boolean {
  const wanted = linesOf(markup).join("");
  const opening = wanted.slice(0, 8);
  const lines = linesOf(text);
  let steps = 0;

  /** How much of `wanted` is matched once the longest end of this line that fits is added. */
  function extend(line: string, matched: number): number {
    for (let start = 0; start < Math.min(line.length, MAX_PREFIX); start++, steps++) {
      const part = line.slice(start, start + wanted.length - matched);
      if (wanted.startsWith(part, matched)) return matched + part.length;
    }
    return matched;
  }

  for (const [first, line] of lines.entries()) {
    for (let start = line.indexOf(opening); start >= 0; start = line.indexOf(opening, start + 1)) {
      const head = line.slice(start, start + wanted.length);
      steps += head.length / 64;
      let matched = wanted.startsWith(head) ? head.length : 0;
      for (let at = first + 1, skipped = 0; matched > 0 && at < lines.length; at++) {
        const next = matched < wanted.length ? extend(lines[at] ?? "", matched) : matched;
        // A blank line of the file is still a line with a number.
        if (next > matched) skipped = 0;
        else if (
          matched === wanted.length ||
          (/\p{L}{2}/u.test(lines[at] ?? "") && ++skipped > MAX_SKIPPED)
        ) {
          break;
        }
        matched = next;
        if (++steps > MAX_STEPS) return true;
      }
      if (matched === wanted.length || ++steps > MAX_STEPS) return true;
    }
  }
  return false;
}
