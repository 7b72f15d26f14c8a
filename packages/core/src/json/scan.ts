const BACKSLASH = 0x5c;

/** The index after the string literal that opens at `start`, or -1 if it never closes. */
export function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return -1;
}

/**
 * Visits each character of JSON text that is outside a string, and each string's opening quote,
 * until `visit` gives true. Gives that index, or -1. The text may be broken or unfinished.
 *
 * @param visit `depth` counts the open brackets, with this character's own change.
 */
export function scan(
  text: string,
  visit: (char: string, depth: number, at: number) => boolean | void,
  start = 0,
): number {
  for (let at = start, depth = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === "{" || char === "[") depth++;
    else if (char === "}" || char === "]") depth--;
    if (visit(char, depth, at)) return at;
    if (char === '"' && (at = endOfString(text, at) - 1) < 0) break;
  }
  return -1;
}
