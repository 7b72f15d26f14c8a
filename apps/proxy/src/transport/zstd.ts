// Node 20 has no zstd. libzstd decodes a body in one call, straight into the output, so a window
// costs nothing. The call needs the output's size beforehand, which is why the frames are walked.
import { constants } from "node:buffer";
import { LimitError, RequestError } from "@callward/exchange";
import { decodeFrames } from "./libzstd.js";

const MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a5;
const RLE_BLOCK = 1;
const COMPRESSED_BLOCK = 2;
const MAX_BLOCK = 128 * 1024;
/** How the library's message ends for `ZSTD_error_dstSize_tooSmall`. */
const OUTPUT_FULL = "code -70";

/** The decoded bytes, or `undefined` if there are more than `maxSize`. */
export async function unzstd(
  packed: Buffer,
  maxSize: number,
  maxWindow: number,
): Promise<Uint8Array | undefined> {
  // The library overlooks a failed allocation in its 2 GiB, and no longer text could be parsed.
  const limit = Math.min(maxSize, constants.MAX_STRING_LENGTH);
  if (packed.length > limit) return undefined;
  const bound = sizeBound(packed, limit, maxWindow);
  try {
    return await decodeFrames(packed, Math.min(bound, limit));
  } catch (cause) {
    if (cause instanceof RequestError) throw cause;
    if (bound > limit && String(cause).endsWith(OUTPUT_FULL)) return undefined;
    throw new Error("the zstd data is damaged", { cause });
  }
}

/** The most that the frames can decode to, from their headers alone. */
function sizeBound(packed: Buffer, limit: number, maxWindow: number): number {
  // Decoding cannot pause, and even a tiny block can have libzstd build its tables anew.
  const maxBlocks = 1024 + Math.floor(limit / 1024);
  let blocks = 0;
  function countBlock(): void {
    if (++blocks <= maxBlocks) return;
    throw new LimitError("body", `The body has over ${maxBlocks} zstd blocks`);
  }

  let bound = 0;
  for (let at = 0; at < packed.length; ) {
    const magic = packed.readUInt32LE(at);
    if (magic >>> 4 === SKIPPABLE_MAGIC) {
      countBlock();
      at += 8 + packed.readUInt32LE(at + 4);
      continue;
    }
    if (magic !== MAGIC) throw new Error("not a zstd frame");
    const { length, window, checksumLength } = readHeader(packed, at);
    if (window > maxWindow) {
      throw new LimitError(
        "zstd_window",
        `A zstd frame asks for a window of over ${maxWindow} bytes`,
      );
    }
    at += length;
    for (let isLast = false; !isLast; ) {
      countBlock();
      const block = packed.readUIntLE(at, 3);
      const type = (block >> 1) & 3;
      isLast = (block & 1) === 1;
      bound += type === COMPRESSED_BLOCK ? MAX_BLOCK : block >> 3;
      at += 3 + (type === RLE_BLOCK ? 1 : block >> 3);
    }
    at += checksumLength;
  }
  return bound;
}

/** The window that the first frame asks for. */
export const zstdWindowOf = (packed: Buffer): number => readHeader(packed, 0).window;

/** RFC 8878, section 3.1.1.1. */
function readHeader(
  packed: Buffer,
  at: number,
): { length: number; window: number; checksumLength: number } {
  const flags = packed.readUInt8(at + 4);
  const isSingleSegment = (flags & 0x20) !== 0;
  const sizeAt = at + (isSingleSegment ? 5 : 6) + ([0, 1, 2, 4][flags & 3] ?? 0);
  const sizeLength = [isSingleSegment ? 1 : 0, 2, 4, 8][flags >> 6] ?? 0;
  const descriptor = packed.readUInt8(at + 5);
  let window = 2 ** (10 + (descriptor >> 3)) * (1 + (descriptor & 7) / 8);
  if (isSingleSegment) {
    window =
      sizeLength === 8
        ? Number(packed.readBigUInt64LE(sizeAt))
        : packed.readUIntLE(sizeAt, sizeLength) + (sizeLength === 2 ? 256 : 0);
  }
  return { length: sizeAt + sizeLength - at, window, checksumLength: flags & 4 ? 4 : 0 };
}
