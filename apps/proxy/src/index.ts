export type { Store } from "@callward/exchange";
export { ConfigError } from "./config/errors.js";
export type { ProxyConfig } from "./config/schema.js";
export { type Log, printable } from "./monitor/log.js";
export type { ProxyOptions } from "./options.js";
export { callwardPlugin } from "./plugin.js";
export { type RunningProxy, startProxy } from "./server.js";
export { type DecompressLimits, decompress } from "./transport/encoding.js";
