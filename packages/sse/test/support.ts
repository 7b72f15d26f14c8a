import fc from "fast-check";
import { createFrameSplitter, type Frame, type SplitterOptions } from "../src/index.js";

export const bytes = (text: string): Uint8Array => new TextEncoder().encode(text);
export const text = (raw: Uint8Array): string =>
  new TextDecoder("utf-8", { ignoreBOM: true }).decode(raw);

export function split(chunks: (string | Uint8Array)[], options?: SplitterOptions): Frame[] {
  const splitter = createFrameSplitter(options);
  const frames = chunks.flatMap((chunk) =>
    splitter.push(typeof chunk === "string" ? bytes(chunk) : chunk),
  );
  return [...frames, ...splitter.end()];
}

export const seeded = { seed: 1, numRuns: 2000 };

const words = ["data: ", "data:", "data", "event: ", "id: ", ":", " ", "x", "é", "😀", "\0"];
const lineEnds = ["\n", "\n", "\n\n", "\r", "\r\r", "\r\n", "\r\n\r\n"];
const token = fc.constantFrom(...words, ...lineEnds);

/** Text that is dense in the things a splitter can get wrong. */
export const anyStream = fc
  .tuple(fc.constantFrom("", "\uFEFF"), fc.array(token, { maxLength: 40, size: "max" }))
  .map(([mark, tokens]) => mark + tokens.join(""));
