// Written out, so that the public API does not depend on zod. schema.ts is checked against it.
import type { GuardOptions } from "@callward/core";

/** A backend, and what to add to every request that goes to it. */
export interface EndpointConfig {
  /** Its base URL, as in `OPENAI_BASE_URL`. */
  readonly url?: string | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly query?: Readonly<Record<string, string>> | undefined;
}

/** The main backend, for which the proxy may hold the key. */
export interface UpstreamConfig extends EndpointConfig {
  readonly apiKey?: string | undefined;
  readonly apiKeyFile?: string | undefined;
  readonly apiKeyHeader?: string | undefined;
}

/** A size is a number of bytes or text such as `"64MiB"`. A time is text such as `"30s"`. */
export interface LimitsConfig {
  readonly body?: string | number | undefined;
  readonly zstdWindow?: string | number | undefined;
  readonly event?: string | number | undefined;
  readonly held?: string | number | undefined;
  readonly depth?: number | undefined;
  readonly values?: number | undefined;
  readonly frames?: number | undefined;
  readonly memory?: number | string | undefined;
  readonly requestCache?: string | number | undefined;
  readonly concurrency?: number | undefined;
  readonly connect?: string | undefined;
  readonly outage?: string | undefined;
  readonly idle?: string | undefined;
  readonly drain?: string | undefined;
  readonly storeSize?: string | number | undefined;
  readonly storeAge?: string | undefined;
  readonly storeWait?: string | undefined;
  readonly capture?: string | number | undefined;
}

/** The proxy's settings. Every one is optional; docs/configuration.md describes them. */
export interface ProxyConfig extends Omit<GuardOptions, "callRules"> {
  readonly port?: number | undefined;
  readonly host?: string | undefined;
  readonly allowedHosts?: readonly string[] | undefined;
  readonly token?: string | undefined;
  readonly tokenFile?: string | undefined;
  readonly upstream?: string | UpstreamConfig | undefined;
  readonly chatgptUpstream?: string | (EndpointConfig & { readonly url: string }) | undefined;
  readonly anthropicUpstream?: string | (EndpointConfig & { readonly url: string }) | undefined;
  readonly store?: string | undefined;
  readonly capture?: string | undefined;
  /** The path of a module whose default export is a call rule, or a list of them. */
  readonly ruleModule?: string | undefined;
  readonly logLevel?: "debug" | "info" | "warn" | "error" | "silent" | undefined;
  readonly logFormat?: "auto" | "json" | "text" | undefined;
  readonly limits?: LimitsConfig | undefined;
  /** The named or trusted file that `loadConfig` read. `serve` prints its name. */
  readonly configFile?: string | undefined;
  /** The user's own file, if `loadConfig` read it. `serve` prints its name. */
  readonly userConfigFile?: string | undefined;
  /** The rule module of the user's own file, which runs even if `ruleModule` names another. */
  readonly userRuleModule?: string | undefined;
}
