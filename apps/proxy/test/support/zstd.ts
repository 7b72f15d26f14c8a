// Node 20 cannot compress to zstd, but a frame of raw and run-length blocks needs no compressor.
const MAX_BLOCK = 128 * 1024;

const header = (windowLog: number) =>
  Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3]);

function block(type: number, size: number, isLast: boolean, content: Uint8Array) {
  const head = Buffer.alloc(3);
  head.writeUIntLE((size << 3) | (type << 1) | Number(isLast), 0, 3);
  return Buffer.concat([head, content]);
}

export function zstdOf(plain: Uint8Array, windowLog = 21) {
  const blocks = [];
  for (let at = 0; at < plain.length; at += MAX_BLOCK) {
    const part = plain.subarray(at, at + MAX_BLOCK);
    blocks.push(block(0, part.length, at + MAX_BLOCK >= plain.length, part));
  }
  return Buffer.concat([header(windowLog), ...blocks]);
}

/** Four bytes for each 128 KiB of spaces. */
export function zstdBomb(size: number) {
  const count = size / MAX_BLOCK;
  const blocks = Array.from({ length: count }, (_, at) =>
    block(1, MAX_BLOCK, at === count - 1, Buffer.from(" ")),
  );
  return Buffer.concat([header(17), ...blocks]);
}
