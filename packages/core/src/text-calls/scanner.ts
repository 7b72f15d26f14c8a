// Finds the calls that end a text, as the text arrives.
import { Cursor, MISMATCH, UNFINISHED } from "./cursor.js";
import { Quoting } from "./quoting.js";
import { readBlock, type WrittenCall } from "./syntaxes.js";

/** One block of markup, and the calls in it. */
export interface Block {
  readonly text: string;
  readonly calls: readonly WrittenCall[];
}

/** Up to this length the markup is read again for each piece. After it, ever more seldom. */
const SHORT = 1024;

export class Scanner {
  /** How much of the text is known to be ordinary. */
  plainLength = 0;
  /** The rest, which may be markup. */
  tail = "";
  isBlank = true;
  /** Whether the marker of a call has come outside a quotation, whatever came after it. */
  hasMarker = false;
  readonly #quoting = new Quoting();
  #isAtStart = true;
  #unread = "";
  #readAgainAt = 0;

  /** Takes a piece in place of `push`, if it is sure to be ordinary. */
  skips(piece: string): boolean {
    if (this.tail !== "" || this.#isAtStart || /[<[\]]/.test(piece)) {
      return false;
    }
    this.plainLength += piece.length;
    this.#unread += piece;
    if (this.#unread.length > SHORT) this.#readSkipped();
    return true;
  }

  #readSkipped(): void {
    this.#quoting.push(this.#unread);
    this.#unread = "";
  }

  push(piece: string): void {
    this.isBlank &&= piece.trim() === "";
    this.tail += piece;
    if (this.tail.length >= this.#readAgainAt) this.blocks();
  }

  /** The whole blocks that the text so far ends with: none, if anything else follows them. */
  blocks(): Block[] {
    const { tail } = this;
    this.#readSkipped();
    // Only at the very start may a marker begin with a letter.
    const markers = this.#isAtStart ? /[<[\]]|(?<=^\s{0,8})t/g : /[<[\]]/g;
    let passed = 0;
    let blocks: Block[] | undefined;
    let start = tail.length;
    for (let found = markers.exec(tail); found && !blocks; found = markers.exec(tail)) {
      this.#quoting.push(tail.slice(passed, found.index));
      passed = found.index;
      if (this.#quoting.isQuoted) continue;
      const cursor = new Cursor(tail, found.index);
      blocks = readToEnd(cursor);
      this.hasMarker ||= cursor.at > found.index;
      if (blocks) start = found.index;
      // A marker inside markup that is no call is part of it.
      else markers.lastIndex = Math.max(cursor.at, found.index + 1);
    }
    this.#quoting.push(tail.slice(passed, start));
    this.#isAtStart &&= tail.slice(0, start).trim() === "";
    this.plainLength += start;
    this.tail = tail.slice(start);
    this.#readAgainAt = this.tail.length > SHORT ? this.tail.length * 1.25 : 0;
    return blocks ?? [];
  }
}

/** Gives no blocks if the markup is unfinished, and `undefined` if it is none or prose follows it. */
function readToEnd(cursor: Cursor): Block[] | undefined {
  const blocks: Block[] = [];
  try {
    for (; !cursor.isAtEnd; cursor.blanks()) {
      const start = cursor.at;
      const calls = readBlock(cursor);
      if (!calls?.length) return undefined;
      blocks.push({ text: cursor.text.slice(start, cursor.at).trim(), calls });
    }
    return blocks;
  } catch (error) {
    if (error !== UNFINISHED && error !== MISMATCH) throw error;
    return error === UNFINISHED ? [] : undefined;
  }
}
