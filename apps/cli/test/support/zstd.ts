/** A zstd frame of one stored block, for up to 128 KiB. Node 20 has no zstd of its own. */
export function zstdOf(bytes: Uint8Array): Buffer {
  const windowOf128KiB = 0x38;
  const lastRawBlock = Buffer.alloc(3);
  lastRawBlock.writeUIntLE((bytes.length << 3) | 1, 0, 3);
  return Buffer.concat([
    Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, windowOf128KiB]),
    lastRawBlock,
    bytes,
  ]);
}
