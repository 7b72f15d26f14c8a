export {
  createStreamDecoder,
  type DecodeOptions,
  decodeResponse,
} from "./reply/decoder.js";
export type { StreamDecoder } from "./reply/stream-decoder.js";
export { createSummaryDecoder, summaryRequest, withoutEnvelope } from "./compaction.js";
export { type EncodeOptions, encodeRequest } from "./request/encode-request.js";
export { type Loss, UnsupportedRequestError } from "./request/losses.js";
