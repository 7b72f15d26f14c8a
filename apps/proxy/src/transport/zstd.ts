// Node 20 has no zstd. fzstd allocates whatever window a frame asks for and runs without a pause,
// so the frames are walked here: each window is checked first, and blocks are fed one at a time.
import { setImmediate } from "node:timers/promises";
import { LimitError } from "@callward/exchange";
import { Decompress } from "fzstd";

const MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a5;
const RLE_BLOCK = 1;
const BLOCKS_PER_TURN = 16;

export async function* unzstd(packed: Buffer, maxWindow: number): AsyncGenerator<Uint8Array> {
  let blocks = 0;
  for (let at = 0; at < packed.length; ) {
    const magic = packed.readUInt32LE(at);
    if (magic >>> 4 === SKIPPABLE_MAGIC) {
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

    const output: Uint8Array[] = [];
    const decoder = new Decompress((chunk) => output.push(chunk));
    for (let fed = at, end = at + length, isLast = false; !isLast; fed = end) {
      const block = packed.readUIntLE(end, 3);
      isLast = (block & 1) === 1;
      end +=
        3 + (((block >> 1) & 3) === RLE_BLOCK ? 1 : block >> 3) + (isLast ? checksumLength : 0);
      if (end > packed.length) throw new Error("the zstd frame is cut off");
      decoder.push(packed.subarray(fed, end), isLast);
      yield* output.splice(0);
      if (++blocks % BLOCKS_PER_TURN === 0) await setImmediate();
      at = end;
    }
  }
}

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
