import type { JsonObject } from "../json/values.js";

/** Turns events into bytes and back. A transport has one, and it lets a long call wait at the size of its bytes. */
export interface Packer {
  pack(event: object): Uint8Array;
  unpack(bytes: Uint8Array): object;
}

/** Small enough to leave in one write, and to grow without copying much. */
const BLOCK_BYTES = 64 * 1024;

/** Deltas of one item in a row, as their bytes. A parsed event takes about seven times as much. */
export class PackedEvents {
  readonly #packer: Packer;
  readonly #blocks: { bytes: Uint8Array; readonly ends: number[] }[] = [];

  constructor(packer: Packer) {
    this.#packer = packer;
  }

  /** Adds an event at the end. */
  push(event: object): void {
    const bytes = this.#packer.pack(event);
    let block = this.#blocks.at(-1);
    if (!block || (block.ends.at(-1) ?? 0) + bytes.length > block.bytes.length) {
      block = { bytes: new Uint8Array(Math.max(bytes.length, block ? BLOCK_BYTES : 0)), ends: [] };
      this.#blocks.push(block);
    }
    const start = block.ends.at(-1) ?? 0;
    block.bytes.set(bytes, start);
    block.ends.push(start + bytes.length);
  }

  /** The bytes of each event, or with `areJoined` of many at a time. */
  *bytes(areJoined = false): Generator<Uint8Array> {
    for (const { bytes, ends } of this.#blocks) {
      if (areJoined) yield bytes.subarray(0, ends.at(-1));
      else for (const [at, end] of ends.entries()) yield bytes.subarray(ends[at - 1] ?? 0, end);
    }
  }

  /** Puts what `edit` gives in the place of each event. If it leaves the first alone, it would the others too. */
  edit(edit: (event: Readonly<Record<string, unknown>>) => readonly unknown[]): PackedEvents {
    const edited = new PackedEvents(this.#packer);
    let isFirst = true;
    for (const bytes of this.bytes()) {
      const event = this.#packer.unpack(bytes) as JsonObject;
      const result = edit(event);
      if (isFirst && result.length === 1 && result[0] === event) return this;
      isFirst = false;
      for (const each of result) edited.push(each as JsonObject);
    }
    return edited;
  }
}
