export type { Store, TurnDetails, TurnRecord, TurnStart } from "@callward/exchange";
export { ConfigError } from "./config/errors.js";
export { type ConfigSources, loadConfig } from "./config/load.js";
export type { EndpointConfig, LimitsConfig, ProxyConfig, UpstreamConfig } from "./config/types.js";
export type { Log } from "./monitor/log.js";
export type { ProxyOptions } from "./options.js";
export { callwardPlugin } from "./plugin.js";
export { serve } from "./serve.js";
export { type RunningProxy, startProxy } from "./server.js";
