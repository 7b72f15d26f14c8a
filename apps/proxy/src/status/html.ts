/** Markup that is safe to send. Only {@link html} makes it from text that others chose. */
export interface Markup {
  readonly markup: string;
}

type Part = string | number | false | undefined | Markup | readonly Part[];

function write(part: Part): string {
  if (part === false || part === undefined) return "";
  if (typeof part === "object") return "markup" in part ? part.markup : part.map(write).join("");
  return String(part).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** A template in which every string is text, in an element or in a quoted attribute. */
export const html = (strings: TemplateStringsArray, ...parts: Part[]): Markup => ({
  markup: strings.map((string, at) => string + write(parts[at])).join(""),
});
