// The ways in which people spell one name, or one list.

export const snakeCase = (name: string): string =>
  name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

export const kebabCase = (name: string): string => name.toLowerCase().replaceAll("_", "-");

/** What `dry_run`, `dry-run`, `dryRun` and `DRY_RUN` have in common. */
export const fold = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

/** Splits at commas and line ends, but not inside a glob's `{a,b}`. */
export function splitList(text: string): string[] {
  const items = [""];
  let depth = 0;
  for (const char of text) {
    depth += Number(char === "{") - Number(char === "}");
    if (depth <= 0 && (char === "," || char === "\n")) items.push("");
    else items[items.length - 1] += char;
  }
  return items.map((item) => item.trim()).filter((item) => item !== "");
}

/** The known name that `name` is probably a slip for. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  const typed = fold(name);
  let [best, least]: [string | undefined, number] = [undefined, typed.length < 6 ? 3 : 4];
  for (const candidate of known) {
    const edits = editDistance(typed, fold(candidate));
    if (edits < least) [best, least] = [candidate, edits];
  }
  return best ?? known.find((each) => fold(each).endsWith(typed) || fold(each).startsWith(typed));
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let line = 0; line < from.length; line++) {
    const row = [line + 1];
    for (let column = 0; column < to.length; column++) {
      const replace = (above[column] ?? 0) + Number(from[line] !== to[column]);
      row.push(Math.min(replace, (above[column + 1] ?? 0) + 1, (row[column] ?? 0) + 1));
    }
    above = row;
  }
  return above[to.length] ?? 0;
}
