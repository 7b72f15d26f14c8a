import type { IncomingMessage, ServerResponse } from "node:http";
import type { ExchangeContext, Route } from "@callward/exchange";
import type { Tap } from "../capture.js";
import type { ProxyLimits } from "../config/schema.js";
import type { Monitor } from "../monitor/monitor.js";
import type { Upstream } from "./upstream.js";

/** One request or upgrade on its way through the proxy. */
export interface ProxiedRequest {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly upstream: Upstream;
  /** What follows the prefix in the URL, with its query. */
  readonly target: string;
  /** `undefined` for traffic that is only passed on. */
  readonly route: Route | undefined;
  readonly context: ExchangeContext;
  readonly limits: ProxyLimits;
  readonly monitor: Monitor;
  /** Whether the client's token still holds. A reload may have removed it. */
  readonly hasToken: () => boolean;
  readonly capture: Tap | undefined;
}
