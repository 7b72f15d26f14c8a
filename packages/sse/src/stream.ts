import type { Frame } from "./frame.js";
import { createFrameSplitter, type SplitterOptions } from "./splitter.js";

/**
 * The splitter as a Web Streams transform. A frame over the limit errors the stream.
 *
 * @example
 * const frames = response.body.pipeThrough(createFrameStream());
 * for await (const frame of frames) console.log(frame.data);
 */
export function createFrameStream(options?: SplitterOptions): TransformStream<Uint8Array, Frame> {
  const splitter = createFrameSplitter(options);
  return new TransformStream({
    transform(chunk, controller) {
      for (const frame of splitter.push(chunk)) controller.enqueue(frame);
    },
    flush(controller) {
      for (const frame of splitter.end()) controller.enqueue(frame);
    },
  });
}
