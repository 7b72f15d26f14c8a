export { encodeFrame, replaceData } from "./encode.js";
export { FrameTooLargeError } from "./errors.js";
export type { Frame } from "./frame.js";
export { createFrameSplitter, type FrameSplitter, type SplitterOptions } from "./splitter.js";
export { createFrameStream } from "./stream.js";
