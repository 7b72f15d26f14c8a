import { outline, type Outline, textOf } from "../json/outline.js";
import type { JsonObject } from "../json/values.js";
import { budgetFor, SchemaTypes } from "./types.js";

/** A string, number, boolean or null in a call's arguments. */
export interface Scalar {
  /** As it is written. */
  readonly text: string;
  /** Its name, if it is an argument itself and not a part of one. */
  readonly argument: string | undefined;
  /** Whether some reading of the schema allows one of these types in its place. */
  readonly allows: (...types: string[]) => boolean;
}

/** The JSON text with each scalar replaced by what `edit` gives for it. All else keeps its text. */
export function editScalars(
  text: string,
  root: JsonObject,
  edit: (scalar: Scalar) => string | undefined,
): string {
  const types = new SchemaTypes(root, budgetFor(text));
  const edits: { node: Outline; literal: string }[] = [];

  function visit(node: Outline, schema: unknown, argument?: string): void {
    if (typeof schema === "boolean") return;
    for (const [name, member] of node.members ?? []) {
      visit(member, types.below(schema, name), node === whole ? name : undefined);
    }
    for (const [at, element] of node.elements?.entries() ?? []) {
      visit(element, types.below(schema, at));
    }
    if (node.members || node.elements) return;
    const allows = (...wanted: string[]): boolean => types.allows(schema, ...wanted);
    const literal = edit({ text: textOf(text, node), argument, allows });
    if (literal !== undefined) edits.push({ node, literal });
  }

  const whole = outline(text);
  visit(whole, root);
  let edited = "";
  let copied = 0;
  for (const { node, literal } of edits.sort((a, b) => a.node.start - b.node.start)) {
    edited += text.slice(copied, node.start) + literal;
    copied = node.end;
  }
  return edited + text.slice(copied);
}
