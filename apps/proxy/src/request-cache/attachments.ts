// A screenshot is a megabyte of base64 that no rule reads. It stays in the request's bytes, and the
// guard gets a short stand-in, so that it is never decoded, parsed, hashed or printed.
import { hash } from "node:crypto";

const MIN_BYTES = 32 * 1024;
const SAMPLE_BYTES = 2048;
const BASE64 = ";base64,";
/** The members that hold a data URL, and that URL's start. */
const OPENING = /(?<!\\)"(image_url|url|file_data)"\s*:\s*"data:[\w.+\\/-]{1,100}$/;
const OPENING_BYTES = 160;
const STAND_IN = "CALLWARD0ATTACHMENT0";
const STAND_IN_LENGTH = STAND_IN.length + 32;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** Where the data of each long data URL lies. It holds no quote, so one look every `MIN_BYTES` finds it. */
function* longDataIn(body: Buffer): Generator<[start: number, end: number]> {
  for (let end = 0; (end = body.indexOf(QUOTE, end + MIN_BYTES)) >= 0; ) {
    const open = body.lastIndexOf(QUOTE, end - 1) + 1;
    const at = open + body.subarray(open, open + OPENING_BYTES).indexOf(BASE64);
    const start = at + BASE64.length;
    if (at < open || end - start < MIN_BYTES || body[end - 1] === BACKSLASH) continue;
    if (OPENING.test(body.toString("latin1", Math.max(at - OPENING_BYTES, 0), at))) {
      yield [start, end];
    }
  }
}

export class Attachments {
  /** The request with a stand-in for the data of each long data URL. */
  readonly rest: Buffer;
  readonly #data = new Map<string, Buffer>();

  constructor(body: Buffer) {
    const pieces: Buffer[] = [];
    let from = 0;
    for (const [start, end] of longDataIn(body)) {
      const standIn = this.#standInFor(body.subarray(start, end));
      pieces.push(body.subarray(from, start), Buffer.from(standIn));
      from = end;
    }
    pieces.push(body.subarray(from));
    // The client's own text must never be taken for a stand-in.
    if (from > 0 && pieces.some((piece, at) => at % 2 === 0 && piece.includes(STAND_IN))) {
      this.#data.clear();
    }
    this.rest = this.#data.size > 0 ? Buffer.concat(pieces) : body;
  }

  /** The pieces of an edit of `rest`, with the data back in its place. */
  restore(edited: Buffer): Buffer[] {
    const pieces: Buffer[] = [];
    let from = 0;
    for (
      let at = this.#data.size > 0 ? edited.indexOf(STAND_IN) : -1;
      at >= 0;
      at = edited.indexOf(STAND_IN, at + 1)
    ) {
      const data = this.#data.get(edited.toString("latin1", at, at + STAND_IN_LENGTH));
      if (!data) continue;
      pieces.push(edited.subarray(from, at), data);
      from = at + STAND_IN_LENGTH;
    }
    return [...pieces, edited.subarray(from)];
  }

  /** It is the same in every request, so that the thread's prefix compares equal. */
  #standInFor(data: Buffer): string {
    const ends = Buffer.concat([
      data.subarray(0, SAMPLE_BYTES),
      data.subarray(-SAMPLE_BYTES),
      Buffer.from(String(data.length)),
    ]);
    const nameOf = (bytes: Buffer): string => STAND_IN + hash("sha256", bytes).slice(0, 32);
    let name = nameOf(ends);
    if (this.#data.get(name)?.equals(data) === false) name = nameOf(data);
    this.#data.set(name, data);
    return name;
  }
}
