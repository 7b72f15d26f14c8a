export { type BackendName, backendNames } from "./backends/index.js";
export { startMockUpstream } from "./server.js";
export type {
  Fault,
  MockOptions,
  MockUpstream,
  ModelReply,
  RawReply,
  ReceivedRequest,
  RecordedRefusal,
  Reply,
  Script,
  Upgrade,
} from "./types.js";
