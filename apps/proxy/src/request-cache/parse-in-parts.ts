// Parses a request member by member, and its history item by item. A part whose bytes are the same as
// in an earlier request is neither decoded nor parsed.
import { type JsonObject, markImmutable } from "@callward/core/internal";

/** A value, and where it lies in its request. */
export interface Part {
  readonly start: number;
  readonly end: number;
  readonly value: unknown;
  /** About how many values it consists of. */
  readonly count: number;
}

export interface Parts {
  readonly body: Buffer;
  readonly members: ReadonlyMap<string, Part>;
  /** The member whose entries are the `items`. */
  readonly history?: string | undefined;
  readonly items: readonly Part[];
}

interface Limits {
  readonly depth: number;
  readonly values: number;
}

/** Where a part lies, and what is remembered of it, take as much memory as this many values. */
const PART_WEIGHT = 3;

const HISTORIES = new Set(["input", "messages"]);

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

const isBlank = (byte: number | undefined): boolean =>
  byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;

/**
 * Gives what `JSON.parse` would, and the parts for the next request.
 *
 * @throws If the body is no JSON object, or may be past a limit.
 */
export function parseInParts(
  body: Buffer,
  earlier: Parts,
  limits: Limits,
): { request: JsonObject; parts: Parts; count: number } {
  const members = new Map<string, Part>();
  const items: Part[] = [];
  const entries: [string, unknown][] = [];
  let history: string | undefined;
  let at = 0;
  let count = 0;

  function next(): number | undefined {
    while (isBlank(body[at])) at++;
    return body[at];
  }

  function takes(byte: number): boolean {
    if (next() !== byte) return false;
    at++;
    return true;
  }

  function readEach(close: number, read: () => void): void {
    if (takes(close)) return;
    do read();
    while (takes(COMMA));
    if (!takes(close)) throw new SyntaxError("A list or an object does not end.");
  }

  function readPart(level: number, known?: Part): Part {
    const first = next();
    const start = at;
    // A number could go on behind the bytes that match.
    const isClosed = first === QUOTE || first === OPEN_LIST || first === OPEN_OBJECT;
    const end = Math.min(start + (known ? known.end - known.start : 0), body.length);
    const isSame =
      known && isClosed && body.compare(earlier.body, known.start, known.end, start, end) === 0;
    const part = isSame
      ? { start, end, value: known.value, count: known.count }
      : parseAt(body, start, { depth: limits.depth - level, values: limits.values - count });
    at = part.end;
    count += part.count + PART_WEIGHT;
    if (count > limits.values) throw new RangeError("Past a limit.");
    return part;
  }

  function readMember(): void {
    const name = readPart(1).value;
    if (typeof name !== "string" || !takes(COLON)) throw new SyntaxError("A member has no name.");
    if (HISTORIES.has(name) && (history ?? name) === name && takes(OPEN_LIST)) {
      history = name;
      items.length = 0;
      readEach(CLOSE_LIST, () => items.push(readPart(2, earlier.items[items.length])));
      entries.push([name, items.map(({ value }) => value)]);
    } else {
      const part = readPart(1, earlier.members.get(name));
      members.set(name, part);
      entries.push([name, part.value]);
    }
  }

  if (!takes(OPEN_OBJECT)) throw new SyntaxError("The body is no object.");
  readEach(CLOSE_OBJECT, readMember);
  if (next() !== undefined) throw new SyntaxError("Something follows the object.");
  return { request: Object.fromEntries(entries), parts: { body, members, history, items }, count };
}

/** Finds where the value ends, and leaves it to `JSON.parse` to tell whether it is one. */
function parseAt(body: Buffer, start: number, limits: Limits): Part {
  let end = start;
  let count = 1;
  for (let depth = 0; end < body.length; ) {
    const byte = body[end];
    const closes = byte === CLOSE_LIST || byte === CLOSE_OBJECT;
    if (depth === 0 && (closes || byte === COMMA || byte === COLON)) break;
    end = byte === QUOTE ? endOfString(body, end) : end + 1;
    const opens = byte === OPEN_LIST || byte === OPEN_OBJECT;
    if (opens || byte === COMMA) count++;
    if (opens || closes) depth += opens ? 1 : -1;
    if (depth > limits.depth || count > limits.values) throw new RangeError("Past a limit.");
  }
  const value: unknown = JSON.parse(body.toString("utf8", start, end));
  if (typeof value === "object" && value !== null) markImmutable(value);
  return { start, end, value, count };
}

function endOfString(body: Buffer, start: number): number {
  let at = start + 1;
  while (at < body.length && body[at] !== QUOTE) at += body[at] === BACKSLASH ? 2 : 1;
  return at + 1;
}
