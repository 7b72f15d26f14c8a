import type { IncomingMessage } from "node:http";
import type { CallRule, Finding } from "@callward/core";
import type { Store, TurnDetails, TurnRecord, TurnStart } from "@callward/exchange";
import type { FastifyRequest } from "fastify";
import type { ProxyConfig } from "./config/types.js";
import type { Log } from "./monitor/log.js";

/** The settings of the config file, in camel case, and what only code can give. */
export interface ProxyOptions extends Omit<ProxyConfig, "store"> {
  /** `disk`, `memory`, the URL of a Valkey or Redis server, or a store of your own. */
  readonly store?: string | Store | undefined;
  /** Your own call rules. */
  readonly callRules?: readonly CallRule[] | undefined;
  /** Names the profile for a request. Where it gives `undefined`, `profile` applies. */
  readonly profileFor?: ((request: FastifyRequest) => string | undefined) | undefined;
  /** Says whose state a request may touch. Where it gives `undefined`, its credential does. */
  readonly scopeFor?: ((request: FastifyRequest) => string | undefined) | undefined;
  /** Called when a turn starts. */
  readonly onStart?: ((start: TurnStart) => void) | undefined;
  /** Called once for each turn, however it ended. */
  readonly onTurn?: ((record: TurnRecord, details: TurnDetails) => void) | undefined;
  readonly onFinding?: ((finding: Finding) => void) | undefined;
  /** Default: Fastify's logger for the plugin, and standard error for `startProxy`. */
  readonly logger?: Log | undefined;
}

/** What the launcher may add. */
export interface ServiceOptions extends ProxyOptions {
  /** Told what the log is told about the upstream's identity. */
  readonly onIdentity?: ((sentence: string) => void) | undefined;
  /**
   * Whether the client's credentials are meant for the upstream, if that is known. By default they
   * are, but for a ChatGPT login on its way to another vendor's server.
   */
  readonly clientCredentials?: "forward" | "withhold" | undefined;
  /** Sees each request that may reach the upstream, and throws a `ProxyError` to turn it away. */
  readonly admit?: ((request: IncomingMessage) => void) | undefined;
  /** Sees each request before it is routed or admitted, and gives its URL. */
  readonly rewriteUrl?: ((request: IncomingMessage) => string) | undefined;
}
