// Reads a file of any size a line at a time.
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { zstdWindowOf } from "@callward/proxy/internal";
import { Decompress } from "fzstd";
import { InputError } from "./error.js";
import { damaged, encodingOf, type Input, MAX_BYTES, tooLarge } from "./source.js";

const LINE_FEED = 0x0a;
/** Four bytes of zstd can hold 128 KiB, and all that one step holds is decoded at once. */
const ZSTD_STEP = 1024;

/** One line, without its line feed. */
export interface Line {
  /** Counted from 1. */
  readonly number: number;
  /** `undefined` if there are more than {@link MAX_BYTES}. */
  readonly bytes: Buffer | undefined;
}

/** The lines of the decompressed content. */
export async function* linesOf(input: Input): AsyncGenerator<Line> {
  let number = 0;
  let parts: Uint8Array[] = [];
  let size = 0;
  function add(part: Uint8Array): void {
    size += part.length;
    if (size > MAX_BYTES) parts = [];
    else parts.push(part);
  }
  function take(): Line {
    const bytes = size > MAX_BYTES ? undefined : Buffer.concat(parts, size);
    parts = [];
    size = 0;
    return { number: ++number, bytes };
  }

  for await (const chunk of decompressed(input)) {
    let start = 0;
    for (let end: number; (end = chunk.indexOf(LINE_FEED, start)) >= 0; start = end + 1) {
      add(chunk.subarray(start, end));
      yield take();
    }
    add(chunk.subarray(start));
  }
  if (size > 0) yield take();
}

async function* decompressed({ name, head, chunks }: Input): AsyncGenerator<Buffer> {
  const encoding = encodingOf(head);
  if (!encoding) return yield* chunks;
  try {
    // The reader learns of an error from the last stream, which the pipeline destroys with it.
    if (encoding === "gzip") yield* pipeline(Readable.from(chunks), createGunzip(), () => {});
    else if (zstdWindowOf(head) > MAX_BYTES) throw tooLarge(name);
    else yield* unzstd(chunks);
  } catch (error) {
    throw error instanceof InputError ? error : damaged(name, encoding, error);
  }
}

/** The proxy's decoder takes only a whole body. This one does not verify checksums. */
async function* unzstd(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const blocks: Buffer[] = [];
  const decoder = new Decompress((block) => blocks.push(Buffer.from(block)));
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += ZSTD_STEP) {
      decoder.push(chunk.subarray(at, at + ZSTD_STEP));
      yield* blocks.splice(0);
    }
  }
  decoder.push(new Uint8Array(), true);
  yield* blocks;
}
