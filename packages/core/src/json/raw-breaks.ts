const STRING = /"[^"\\]*(?:\\[^][^"\\]*)*"/g;

/** Escapes the line breaks and tabs that a model left raw in the strings of a JSON text. */
export const withEscapedBreaks = (text: string): string =>
  text.replace(STRING, (literal) =>
    // A break after a backslash has two readings, so it stays, and the text stays invalid.
    literal.replace(/\\[^]|[\n\r\t]/g, (found) =>
      found.length > 1 ? found : JSON.stringify(found).slice(1, -1),
    ),
  );
