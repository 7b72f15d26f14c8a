// Nearly every event is like the one before it, but for a piece of text. It need not be parsed.
import { parseJson } from "../json/lossless.js";
import { asObject, asText, type JsonObject } from "../json/values.js";
import { continuesText } from "../protocol/events.js";

/** The members in which two deltas of one text differ. */
const VARYING = /"(delta|obfuscation|sequence_number)": ?("[^"\\]*(?:\\.[^"\\]*)*"|\d+)/g;

const QUOTE = 0x22;
const ZERO = 0x30;
const BACKSLASH = 0x5c;

export interface Piece {
  readonly text: string;
  readonly sequenceNumber: unknown;
}

/** A delta's JSON: the fixed text before each value that varies, and that after the last. */
interface Template {
  readonly slots: readonly {
    readonly before: string;
    readonly isNumber: boolean;
    readonly isText: boolean;
  }[];
  readonly end: string;
}

/** The deltas that follow one which needed no repair, and so need none either. */
export class TextRun {
  readonly isMessage: boolean;
  #last: JsonObject;
  #template: Template | undefined;

  constructor(first: JsonObject) {
    this.isMessage = first.type === "response.output_text.delta";
    this.#last = first;
  }

  /** Gives `undefined` if the event does not continue the run. */
  take(event: JsonObject): Piece | undefined {
    if (!continuesText(this.#last, event)) return undefined;
    this.#last = event;
    return { text: String(event.delta), sequenceNumber: event.sequence_number };
  }

  /** The same for an event's JSON. Only the first is parsed, to serve as the template of the rest. */
  takeJson(json: string): Piece | undefined {
    const known = this.#template && fill(this.#template, json);
    if (known || !json.includes(String(this.#last.type))) return known;
    const piece = this.take(asObject(parseJson(json)) ?? {});
    if (piece) this.#template ??= templateOf(json);
    return piece;
  }
}

function templateOf(json: string): Template {
  let from = 0;
  const slots = [...json.matchAll(VARYING)].map(({ 0: whole, 1: member, 2: value = "", index }) => {
    const before = json.slice(from, index + whole.length - value.length);
    from = index + whole.length;
    return { before, isNumber: member === "sequence_number", isText: member === "delta" };
  });
  return { slots, end: json.slice(from) };
}

function fill({ slots, end }: Template, json: string): Piece | undefined {
  let at = 0;
  let text: string | undefined;
  let sequenceNumber: number | undefined;
  for (const { before, isNumber, isText } of slots) {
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
  return text !== undefined && json.slice(at) === end ? { text, sequenceNumber } : undefined;
}

const isDigit = (code: number): boolean => code >= ZERO && code <= ZERO + 9;
