// Nearly every event is like the one before it, but for a piece of text. It need not be parsed.
import { parseJson } from "../json/lossless.js";
import { asObject, asText, type JsonObject } from "../json/values.js";
import { continuesText } from "../protocol/events.js";

const VALUE = /"[^"\\]*(?:\\.[^"\\]*)*"|\d+/y;
/** The members in which two deltas of one text differ. */
const VARYING = new RegExp(`"(delta|obfuscation|sequence_number)": ?(${VALUE.source})`, "g");

export interface Piece {
  readonly text: string;
  readonly sequenceNumber: unknown;
}

/** A delta's JSON: the fixed text before each value that varies, and that after the last. */
interface Template {
  readonly slots: readonly { readonly before: string; readonly member: string | undefined }[];
  readonly end: string;
}

/** The deltas that follow one which needed no repair, and so need none either. */
export class TextRun {
  #last: JsonObject;
  #template: Template | undefined;

  constructor(first: JsonObject) {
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
    return { before, member };
  });
  return { slots, end: json.slice(from) };
}

function fill({ slots, end }: Template, json: string): Piece | undefined {
  let at = 0;
  let text: string | undefined;
  let sequenceNumber: number | undefined;
  for (const { before, member } of slots) {
    const start = at + before.length;
    VALUE.lastIndex = start;
    if (json.slice(at, start) !== before || !VALUE.test(json)) return undefined;
    at = VALUE.lastIndex;
    if (member === "delta") text = stringIn(json.slice(start, at));
    else if (member === "sequence_number") sequenceNumber = Number(json.slice(start, at));
  }
  return text !== undefined && json.slice(at) === end ? { text, sequenceNumber } : undefined;
}

const stringIn = (literal: string): string | undefined =>
  literal[0] === '"' && !literal.includes("\\") ? literal.slice(1, -1) : asText(parseJson(literal));
