import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { LimitError } from "@callward/exchange";
import { decompress } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import { InputError, placeOf, unreadable } from "./error.js";

/** The path that stands for standard input. */
export const STDIN = "-";

/** The content of a file, decompressed. */
export interface Source {
  /** The name of the file in error messages. */
  readonly name: string;
  readonly bytes: Buffer;
}

const MAX_MIB = 128;
const MAX_BYTES = MAX_MIB * 2 ** 20;
const MAGIC_NUMBERS = { gzip: "1f8b", zstd: "28b52ffd" };

const tooLarge = (name: string): InputError =>
  new InputError(name, `the content is over the limit of ${MAX_MIB} MiB`);

/** Reads a file or standard input, which may be compressed with gzip or zstd. */
export async function readSource(path: string): Promise<Source> {
  const name = path === STDIN ? "<stdin>" : path;
  return unpack(name, await readBytes(path, name));
}

/** Decompresses content that starts as gzip or zstd does. */
export async function unpack(name: string, raw: Buffer): Promise<Source> {
  const start = raw.toString("hex", 0, 4);
  const [encoding] = Object.entries(MAGIC_NUMBERS).find(([, hex]) => start.startsWith(hex)) ?? [];
  if (!encoding) return { name, bytes: raw };
  try {
    const bytes = await decompress(raw, encoding, { body: MAX_BYTES, zstdWindow: MAX_BYTES });
    return { name, bytes };
  } catch (error) {
    if (error instanceof LimitError) throw tooLarge(name);
    throw new InputError(name, `the ${encoding} data is damaged: ${(error as Error).message}`);
  }
}

async function readBytes(path: string, name: string): Promise<Buffer> {
  const stream: AsyncIterable<Buffer> = path === STDIN ? process.stdin : createReadStream(path);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > MAX_BYTES) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw unreadable(name, error);
  }
  if (size > MAX_BYTES) throw tooLarge(name);
  return Buffer.concat(chunks);
}

/** The text of a source, with its BOM if it has one. */
export function textOf({ name, bytes }: Source): string {
  const text = bytes.toString();
  if (isUtf8(bytes)) return text;
  const place = placeOf(text, text.indexOf("\uFFFD"));
  throw new InputError(name, "this is not UTF-8 text; save the file as UTF-8", place);
}

/** Throws if two inputs would both be standard input. */
export function requireStdinOnce(paths: readonly (string | undefined)[]): void {
  if (paths.filter((path) => path === STDIN).length > 1) {
    throw new UsageError("standard input can be read only once; name a file for the other input");
  }
}
