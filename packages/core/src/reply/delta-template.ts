// Nearly every event is like the one before it, but for a piece of text. It need not be parsed.
import { parseJson } from "../json/lossless.js";
import { asText } from "../json/values.js";

/** A member whose value is a string or a whole number. */
const MEMBER = /"(\w+)": ?("[^"\\]*(?:\\.[^"\\]*)*"|\d+)/g;

const QUOTE = 0x22;
const ZERO = 0x30;
const BACKSLASH = 0x5c;

export interface Piece {
  readonly text: string;
  readonly sequenceNumber: unknown;
}

/** A value that varies, with the fixed text before it. */
interface Slot {
  readonly before: string;
  readonly isNumber: boolean;
  readonly isText: boolean;
}

/** The JSON of one delta, with gaps for the members in which the next ones differ. */
export class DeltaTemplate {
  readonly #slots: Slot[] = [];
  readonly #end: string;

  /** @param member The one that holds the text. */
  constructor(json: string, member: string) {
    let from = 0;
    for (const { 0: whole, 1: name, 2: value = "", index } of json.matchAll(MEMBER)) {
      const isNumber = name === "sequence_number";
      if (name !== member && name !== "obfuscation" && !isNumber) continue;
      const before = json.slice(from, index + whole.length - value.length);
      from = index + whole.length;
      this.#slots.push({ before, isNumber, isText: name === member });
    }
    this.#end = json.slice(from);
    // Two members of that name cannot be told apart here.
    if (this.#slots.filter(({ isText }) => isText).length > 1) this.#slots.length = 0;
  }

  /** Gives `undefined` if this JSON differs in any other way. */
  fill(json: string): Piece | undefined {
    let at = 0;
    let text: string | undefined;
    let sequenceNumber: number | undefined;
    for (const { before, isNumber, isText } of this.#slots) {
      const start = at + before.length;
      if (json.slice(at, start) !== before) return undefined;
      if (isNumber) {
        sequenceNumber = 0;
        for (at = start; isDigit(json.charCodeAt(at)); at++) {
          sequenceNumber = sequenceNumber * 10 + json.charCodeAt(at) - ZERO;
        }
        continue;
      }
      let isEscaped = false;
      if (json.charCodeAt(start) !== QUOTE) return undefined;
      for (at = start + 1; at < json.length && json.charCodeAt(at) !== QUOTE; at++) {
        if (json.charCodeAt(at) !== BACKSLASH) continue;
        isEscaped = true;
        at++;
      }
      at++;
      if (!isText) continue;
      text = isEscaped ? asText(parseJson(json.slice(start, at))) : json.slice(start + 1, at - 1);
    }
    return text !== undefined && json.slice(at) === this.#end
      ? { text, sequenceNumber }
      : undefined;
  }
}

const isDigit = (code: number): boolean => code >= ZERO && code <= ZERO + 9;
