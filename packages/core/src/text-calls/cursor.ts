// Reads markup from text that may still be arriving, so "not yet" is an answer beside "no".
import { textNestsDeeperThan } from "../json/depth.js";
import { parseEmbedded } from "../json/lossless.js";
import { scan } from "../json/scan.js";
import { MAX_DEPTH } from "../operations/operation.js";

/** Thrown where the text ends and could still go on to fit. */
export const UNFINISHED: Error = new Error("unfinished");
/** Thrown where no continuation would fit. */
export const MISMATCH: Error = new Error("mismatch");

export class Cursor {
  readonly text: string;
  at: number;

  constructor(text: string, at: number) {
    this.text = text;
    this.at = at;
  }

  get isAtEnd(): boolean {
    return this.at >= this.text.length;
  }

  /** Moves past the literal if it is next. */
  eat(literal: string): boolean {
    const next = this.text.slice(this.at, this.at + literal.length);
    if (!literal.startsWith(next)) return false;
    if (next !== literal) throw UNFINISHED;
    this.at += literal.length;
    return true;
  }

  /** Likewise, after blanks. */
  token(literal: string): boolean {
    this.blanks();
    return this.eat(literal);
  }

  /** For a token that the markup may end without. */
  optional(literal: string): boolean {
    this.blanks();
    return !this.isAtEnd && this.eat(literal);
  }

  expect(literal: string): void {
    if (!this.token(literal)) throw MISMATCH;
  }

  blanks(): void {
    this.#match(/\s*/y);
  }

  /** @param pattern A sticky pattern for a run of characters. */
  run(pattern: RegExp): string {
    const found = this.#match(pattern);
    if (this.isAtEnd) throw UNFINISHED;
    if (!found) throw MISMATCH;
    return found;
  }

  /** The name of a tool or a parameter. */
  name(): string {
    this.blanks();
    return this.run(/[\w.$/-]{1,256}/y);
  }

  /** The text before the next match of a global pattern. Moves past that match. */
  until(closer: RegExp): string {
    closer.lastIndex = this.at;
    const found = closer.exec(this.text);
    if (!found) throw UNFINISHED;
    const before = this.text.slice(this.at, found.index);
    this.at = closer.lastIndex;
    return before;
  }

  /** The text of a JSON object or list. A closing tag inside one of its strings ends nothing. */
  json(): string {
    this.blanks();
    const { text, at: start } = this;
    if (!this.eat("{") && !this.eat("[")) throw MISMATCH;
    const end = scan(text, (char, depth) => depth === 0 || char === "<" || char === "`", start);
    this.at = end < 0 ? text.length : end + 1;
    if (end < 0) throw UNFINISHED;
    const json = text.slice(start, this.at);
    if (textNestsDeeperThan(MAX_DEPTH, json) || parseEmbedded(json) === undefined) throw MISMATCH;
    return json;
  }

  #match(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0] ?? "";
    this.at += found.length;
    return found;
  }
}
