// Runs libzstd, as WebAssembly. One call decodes a whole body, and cannot pause.
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type * as Zstd from "@bokuweb/zstd-wasm";
import { RequestError } from "@callward/exchange";

declare const WebAssembly: { Memory: new (pages: { initial: number }) => unknown };

// The library reads its .wasm from its own folder, so it must stay out of the bundled command.
const require = createRequire(import.meta.url);
const { decompress, init } = require("@bokuweb/zstd-wasm") as typeof Zstd;

/** The library allocates any size that the first frame declares. This empty one declares none. */
const UNSIZED_FRAME = Buffer.from("28b52ffd0000010000", "hex");
/** Decoding this many bytes takes less time than starting a thread. */
const SMALL_BYTES = 8 * 2 ** 20;
/** Text, so that the bundled command needs no file for it. */
const THREAD_SOURCE = `
  const { parentPort, workerData: { library, input, options } } = require("node:worker_threads");
  const { decompress, init } = require(library);
  init().then(() => {
    const plain = decompress(input, options);
    parentPort.postMessage(plain, [plain.buffer]);
  });
`;

const noMemory = (): RequestError =>
  new RequestError({
    code: "callward_no_zstd",
    message:
      "callward's zstd decoder got no memory, as happens under `ulimit -v`. Start callward with NODE_OPTIONS=--disable-wasm-trap-handler.",
  });

let loaded: Promise<void> | undefined;
let lastThread: Promise<unknown> = Promise.resolve();

/** @param room The most bytes that the frames may decode to. */
export async function decodeFrames(packed: Buffer, room: number): Promise<Uint8Array> {
  // Unlike a Buffer, this shares its memory with no other, and so can move to a thread.
  const input = new Uint8Array(UNSIZED_FRAME.length + packed.length);
  input.set(UNSIZED_FRAME);
  input.set(packed, UNSIZED_FRAME.length);
  const options = { defaultHeapSize: room };
  if (input.length + room <= SMALL_BYTES) {
    await (loaded ??= load());
    return decompress(input, options);
  }
  // One thread at a time, since `limits.memory` counts a body only once it is decoded.
  const plain = lastThread.then(() => decodeInThread(input, options));
  lastThread = plain.then(ignore, ignore);
  return plain;
}

const ignore = (): void => {};

function load(): Promise<void> {
  // Without memory `init` never settles, so ask for some first.
  try {
    new WebAssembly.Memory({ initial: 0 });
  } catch {
    throw noMemory();
  }
  return init();
}

/** WebAssembly's memory never shrinks, so the thread ends with its body. */
function decodeInThread(input: Uint8Array<ArrayBuffer>, options: object): Promise<Uint8Array> {
  const workerData = { library: require.resolve("@bokuweb/zstd-wasm"), input, options };
  return new Promise((resolve, reject) => {
    // The library prints a failure to get memory, which would break the log's format.
    new Worker(THREAD_SOURCE, {
      eval: true,
      execArgv: [],
      stderr: true,
      workerData,
      transferList: [input.buffer],
    })
      .on("message", resolve)
      .on("error", reject)
      .on("exit", () => reject(noMemory()));
  });
}
