import { exactNumber } from "./numbers.js";
import { type Outline, stringAt, textOf } from "./outline.js";

/** The same text for equal values: keys sorted, strings unescaped, numbers by exact value. */
export function canonical(text: string, node: Outline): string {
  if (node.elements) return `[${node.elements.map((part) => canonical(text, part)).join()}]`;
  if (node.members) {
    const members = [...node.members].map(
      ([key, part]) => `${JSON.stringify(key)}:${canonical(text, part)}`,
    );
    return `{${members.sort().join()}}`;
  }
  return text[node.start] === '"'
    ? JSON.stringify(stringAt(text, node))
    : exactNumber(textOf(text, node));
}
