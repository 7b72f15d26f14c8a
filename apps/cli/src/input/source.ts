import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { LimitError, RequestError } from "@callward/exchange";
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
  /** The number of its first line, if it is only a part of the file. */
  readonly firstLine?: number;
}

/** A file that is being read, and is not yet decompressed. */
export interface Input {
  /** The name of the file in error messages. */
  readonly name: string;
  /** Its first bytes, which tell its kind. */
  readonly head: Buffer;
  /** All of its bytes, the head included. They can be read once. */
  readonly chunks: AsyncIterable<Buffer>;
}

/** The most that is held at once: a file, or one line of a rollout. */
export const MAX_MIB = 128;
export const MAX_BYTES: number = MAX_MIB * 2 ** 20;
/** Enough for a rollout's first line, which holds the model's instructions. */
const HEAD_BYTES = 2 * 2 ** 20;
const MAGIC_NUMBERS = { gzip: "1f8b", zstd: "28b52ffd" };

export const tooLarge = (name: string): InputError =>
  new InputError(name, `the content is over the limit of ${MAX_MIB} MiB`);

export const damaged = (name: string, encoding: string, error: unknown): InputError =>
  new InputError(name, `the ${encoding} data is damaged: ${(error as Error).message}`);

/** `gzip` or `zstd`, if the content starts as one of them does. */
export const encodingOf = (head: Buffer): string | undefined =>
  Object.entries(MAGIC_NUMBERS).find(([, hex]) => head.toString("hex", 0, 4).startsWith(hex))?.[0];

/** Reads a file or standard input, which may be compressed with gzip or zstd. */
export const readSource = async (path: string): Promise<Source> => readWhole(await openInput(path));

/** @param onRead Told the size of each chunk, as it is read. */
export async function openInput(path: string, onRead?: (bytes: number) => void): Promise<Input> {
  const name = path === STDIN ? "<stdin>" : path;
  async function* read(): AsyncGenerator<Buffer> {
    const stream: AsyncIterable<Buffer> = path === STDIN ? process.stdin : createReadStream(path);
    try {
      for await (const chunk of stream) {
        onRead?.(chunk.length);
        yield chunk;
      }
    } catch (error) {
      throw unreadable(name, error);
    }
  }
  const rest = read();
  const first: Buffer[] = [];
  for (let size = 0; size < HEAD_BYTES; ) {
    const next = await rest.next();
    if (next.done) break;
    first.push(next.value);
    size += next.value.length;
  }
  async function* all(): AsyncGenerator<Buffer> {
    try {
      yield* first;
      yield* rest;
    } finally {
      await rest.return(undefined);
    }
  }
  return { name, head: Buffer.concat(first), chunks: all() };
}

export async function readWhole({ name, chunks }: Input): Promise<Source> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_BYTES) throw tooLarge(name);
    parts.push(chunk);
  }
  return unpack(name, Buffer.concat(parts));
}

/** Decompresses content that starts as gzip or zstd does. */
export async function unpack(name: string, raw: Buffer): Promise<Source> {
  const encoding = encodingOf(raw);
  if (!encoding) return { name, bytes: raw };
  try {
    const bytes = await decompress(raw, encoding, { body: MAX_BYTES, zstdWindow: MAX_BYTES });
    return { name, bytes };
  } catch (error) {
    if (error instanceof LimitError) throw tooLarge(name);
    if (error instanceof RequestError) throw new InputError(name, error.message);
    throw damaged(name, encoding, error);
  }
}

/** The text of a source, with its BOM if it has one. */
export function textOf({ name, bytes, firstLine }: Source): string {
  const text = bytes.toString();
  if (isUtf8(bytes)) return text;
  const place = placeOf(text, text.indexOf("\uFFFD"), firstLine);
  throw new InputError(name, "this is not UTF-8 text; save the file as UTF-8", place);
}

/** Throws if two inputs would both be standard input. */
export function requireStdinOnce(paths: readonly (string | undefined)[]): void {
  if (paths.filter((path) => path === STDIN).length > 1) {
    throw new UsageError("standard input can be read only once; name a file for the other input");
  }
}
