import { expect, test } from "vitest";
import { createFrameStream, FrameTooLargeError, type SplitterOptions } from "../src/index.js";
import { bytes } from "./support.js";

async function dataOf(chunks: string[], options?: SplitterOptions): Promise<unknown[]> {
  const frames = ReadableStream.from(chunks.map(bytes)).pipeThrough(createFrameStream(options));
  const data = [];
  for await (const frame of frames) data.push(frame.data);
  return data;
}

test("yields every frame, the unterminated last one too", async () => {
  expect(await dataOf(["data: a\n", "\ndata: b\n\nda", "ta: c"])).toEqual(["a", "b", "c"]);
});

test("errors on a frame over the limit", async () => {
  await expect(dataOf(["data: long"], { maxFrameBytes: 4 })).rejects.toThrow(FrameTooLargeError);
});
