import { ByteCollector, CR, LF } from "./bytes.js";
import { type Frame, LazyFrame } from "./frame.js";

const encoder = new TextEncoder();
const LINE_END = /\r\n|\r|\n/g;
const BOM = encoder.encode("\uFEFF");
const DATA = encoder.encode("data");
const COLON = 0x3a;
const SPACE = 0x20;

/**
 * Encodes one frame. Each line of `data` becomes a `data` field, so a CR or CRLF reads back as LF.
 *
 * @throws {TypeError} if `event` holds a line break, which would start another field.
 * @example
 * encodeFrame({ event: "ping", data: "{}" }); // the bytes of "event: ping\ndata: {}\n\n"
 */
export function encodeFrame(fields: {
  readonly event?: string | undefined;
  readonly data: string;
}): Uint8Array {
  const { event, data } = fields;
  if (event && /[\r\n]/.test(event)) throw new TypeError("An event name must be a single line.");
  return encoder.encode(`${event ? `event: ${event}\n` : ""}${dataLines(data, "\n")}\n\n`);
}

/**
 * The bytes of `frame` with other data. Its other lines, its BOM and its line ends stay as they
 * are, and an unterminated frame stays unterminated.
 *
 * @example
 * forward(replaceData(frame, JSON.stringify(editedEvent)));
 */
export function replaceData(frame: Frame, data: string): Uint8Array {
  const { raw } = frame;
  const opensStream = !(frame instanceof LazyFrame) || frame.opensStream;
  const firstByte = opensStream && startsWith(raw, BOM) ? BOM.length : 0;
  const lines = splitLines(raw.subarray(firstByte));
  // The new data takes the last data line's place. Removing that line could leave a CR just
  // before the blank line's LF, and the two would read as one line end.
  const lastData = lines.findLast(isData);
  const anchor = lastData ?? lines.at(-1);
  const ending = anchor?.ending || lines.findLast((line) => line.ending)?.ending || "\n";

  const result = new ByteCollector();
  const write = (text: string): void => result.append(encoder.encode(text));
  result.append(raw.subarray(0, firstByte));
  if (!anchor) write(dataLines(data, ending));
  for (const line of lines) {
    if (line === lastData) {
      write(dataLines(data, ending, omitsSpace(line)) + line.ending);
    } else if (!isData(line)) {
      if (line === anchor) write(dataLines(data, ending) + ending);
      result.append(line.content);
      write(line.ending);
    }
  }
  return result.take();
}

function dataLines(data: string, ending: string, omitSpace = false): string {
  return data
    .split(LINE_END)
    .map((line) => (omitSpace && !line.startsWith(" ") ? `data:${line}` : `data: ${line}`))
    .join(ending);
}

interface Line {
  readonly content: Uint8Array;
  readonly ending: string;
}

// Works on bytes, because decoding would corrupt a kept line that is not valid UTF-8.
function splitLines(bytes: Uint8Array): Line[] {
  const lines: Line[] = [];
  let start = 0;
  while (start < bytes.length) {
    let end = start;
    while (end < bytes.length && bytes[end] !== LF && bytes[end] !== CR) end++;
    const ending = endingAt(bytes, end);
    lines.push({ content: bytes.subarray(start, end), ending });
    start = end + ending.length;
  }
  return lines;
}

function endingAt(bytes: Uint8Array, index: number): string {
  if (bytes[index] === CR) return bytes[index + 1] === LF ? "\r\n" : "\r";
  return bytes[index] === LF ? "\n" : "";
}

function isData({ content }: Line): boolean {
  return startsWith(content, DATA) && (content[DATA.length] ?? COLON) === COLON;
}

function omitsSpace({ content }: Line): boolean {
  return (content[DATA.length + 1] ?? SPACE) !== SPACE;
}

function startsWith(bytes: Uint8Array, prefix: Uint8Array): boolean {
  return prefix.every((byte, index) => bytes[index] === byte);
}
