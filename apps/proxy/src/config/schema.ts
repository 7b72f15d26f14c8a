// The proxy's own settings. Those of the guard, such as `profile`, are in core's options.ts.
import type { GuardOptions } from "@callward/core";
import { DEFAULT_LIMITS } from "@callward/exchange";
import { z } from "zod";
import type { LimitsConfig, ProxyConfig, UpstreamConfig } from "./types.js";
import { duration, size, sizeOrZero } from "./units.js";

/** Fails to compile if a key is only in the schema or only in the public type. */
type SameKeys<Public> = Record<keyof Public, z.ZodType>;

const EMPTY = "expected a value, but it is empty";
const word = z.string().min(1, EMPTY);
/** In the config file, a relative one starts from the file's folder. */
const path = word
  .regex(/^\P{Cc}*$/u, "expected a path; put one with backslashes in single quotes")
  .meta({ isPath: true });

const baseUrl = z
  .url({ protocol: /^https?$/, error: "expected a base URL such as http://127.0.0.1:9000/v1" })
  .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), "expected a URL with no user or password")
  .refine(
    (url) => !/^[^?]*\/responses\/?(\?|$)/.test(url),
    "expected a base URL, without the final /responses",
  );

const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "expected a header name");
const headerValue = z.string().regex(/^[\t\x20-\x7e]*$/, "expected one line of ASCII text");

const endpoint = {
  headers: z
    .record(headerName, headerValue, "expected a header name and its value")
    .default({})
    .describe("Headers to set on every request."),
  query: z
    .record(word, z.string())
    .default({})
    .describe("Query parameters to set on every request."),
};

/** Lets a URL stand for a table that has only `url`. */
const urlOr = <Table extends z.ZodType>(table: Table) =>
  z
    .preprocess((url: string | z.input<Table>) => (typeof url === "string" ? { url } : url), table)
    .meta({ shorthand: "url" });

const upstream = z.strictObject({
  url: baseUrl
    .optional()
    .describe(
      "The backend's base URL, as in `OPENAI_BASE_URL`. Without it, each client goes to its own vendor's API.",
    ),
  ...endpoint,
  apiKey: headerValue
    .min(1, EMPTY)
    .optional()
    .describe("A key that the proxy holds and sends in place of the client's."),
  apiKeyFile: path.optional().describe("A file that holds that key."),
  apiKeyHeader: headerName
    .default("authorization")
    .describe(
      "The header for that key. `authorization` sends it as a bearer token, but an API key of Anthropic's in `x-api-key`.",
    ),
} satisfies SameKeys<UpstreamConfig>);

const chatgptUpstream = z.strictObject({
  url: baseUrl.describe("A backend of its own for the `/backend-api/codex` prefix."),
  ...endpoint,
});

const anthropicUpstream = z.strictObject({
  url: baseUrl.describe("A backend of its own for Anthropic's clients, with its `/v1`."),
  ...endpoint,
});

const inMiB = (bytes: number): string => `${bytes / 2 ** 20}MiB`;

const limits = z.strictObject({
  body: size
    .prefault("128MiB")
    .describe("A request's body, once decompressed, or a client's WebSocket message."),
  zstdWindow: size.prefault("32MiB").describe("The window that a zstd frame may ask for."),
  event: size
    .prefault(inMiB(DEFAULT_LIMITS.event))
    .describe("One event from the upstream, on SSE or WebSocket."),
  held: size
    .prefault(inMiB(DEFAULT_LIMITS.held))
    .describe("The events held behind an unfinished call, or a whole JSON response."),
  depth: z
    .int()
    .min(8)
    .max(1000)
    .default(DEFAULT_LIMITS.depth)
    .describe("Levels of nesting in a request or an event."),
  values: z
    .int()
    .min(1000)
    .default(DEFAULT_LIMITS.values)
    .describe("JSON values in a request or an event, with those in calls' arguments."),
  frames: z
    .int()
    .min(1)
    .default(DEFAULT_LIMITS.frames)
    .describe("The number of events held behind an unfinished call."),
  memory: size
    .optional()
    .describe(
      "What all turns together may hold: requests, their edits, waiting events and the request cache. Default: half of Node's heap.",
    ),
  requestCache: sizeOrZero
    .prefault("64MiB")
    .describe("The memory for threads' last requests, which spare parsing the next. 0 keeps none."),
  concurrency: z.int().min(1).default(4096).describe("Open requests and WebSocket connections."),
  connect: duration.prefault("10s").describe("The time to connect to the upstream."),
  outage: duration
    .prefault("30m")
    .describe("The time that a request of Codex's waits for an upstream that is down."),
  idle: duration
    .prefault("30m")
    .describe("The time that the upstream may be silent, or a client may stall."),
  drain: duration
    .prefault("25s")
    .describe("The time that open streams get to finish after SIGTERM."),
  storeSize: size.prefault("64MiB").describe("What the store holds, on disk or in memory."),
  storeAge: duration.prefault("24h").describe("How long the store keeps a thread's state."),
  storeWait: duration.prefault("250ms").describe("How long traffic waits for the store."),
  capture: size.prefault("1GiB").describe("The total size of the capture folder."),
} satisfies SameKeys<LimitsConfig>);

/** What `loadConfig` adds to the settings, and nobody types. */
type Provenance = "configFile" | "userConfigFile" | "userRuleModule";

/** Skips the keys that it does not know, which are left for core to check. */
export const proxySchema = z.object({
  port: z
    .int()
    .min(0)
    .max(65_535)
    .default(8787)
    .describe("The port to listen on; 0 takes a free one."),
  host: word.default("127.0.0.1").describe("The address to listen on."),
  allowedHosts: z
    .array(z.string().regex(/^[\w.:[\]-]+$/, "expected a host name, with no scheme or wildcard"))
    .default([])
    .describe("More names that clients may use in `Host`, such as `host.docker.internal`."),
  token: headerValue.min(1, EMPTY).optional().describe("A secret that clients must present."),
  tokenFile: path
    .optional()
    .describe(
      "A file that holds that secret, or several, one on each line, as `SECRET` or `LABEL = SECRET`.",
    ),
  upstream: urlOr(upstream).prefault({}).describe("Where requests go."),
  chatgptUpstream: urlOr(chatgptUpstream)
    .optional()
    .describe("Where requests under a ChatGPT login go, if not to `upstream`."),
  anthropicUpstream: urlOr(anthropicUpstream)
    .optional()
    .describe("Where the requests of Anthropic's clients go, if not to `upstream`."),
  store: z
    .string()
    .overwrite((url) => url.replace(/^[a-z]+/i, (scheme) => scheme.toLowerCase()))
    .refine(
      (url) =>
        /^(disk|memory)$/.test(url) || (/^(redis|valkey)s?:\/\//i.test(url) && URL.canParse(url)),
      "expected disk, memory, or a URL such as redis://127.0.0.1:6379",
    )
    .optional()
    .describe(
      "`disk`, `memory`, or the URL of a Valkey or Redis server that replicas share. Default: `disk`, but `memory` for the plugin and `startProxy`.",
    ),
  capture: path.optional().describe("A folder in which to save every exchange, prompts included."),
  ruleModule: path
    .optional()
    .describe("A JavaScript module whose default export is a call rule of your own, or a list."),
  logLevel: z
    .enum(["debug", "info", "warn", "error", "silent"])
    .default("info")
    .describe("The least severe level to log."),
  logFormat: z
    .enum(["auto", "json", "text"])
    .default("auto")
    .describe("`auto` is text on a terminal and JSON elsewhere."),
  limits: limits.prefault({}).describe("Bounds on size, number and time."),
} satisfies SameKeys<Omit<ProxyConfig, Provenance | keyof GuardOptions>>);

/** The proxy's settings with their defaults. Of the guard's it needs only `dryRun`. */
export type Config = z.output<typeof proxySchema> & {
  dryRun: boolean;
  /** Every token that a client may present. `token` is the first. */
  tokens: readonly string[];
  /** By token, the name under which a turn's record has it. */
  tokenLabels: ReadonlyMap<string, string>;
  /** Set by a launcher, which connects its own client. `pageToken` opens the status page alone. */
  launcher?: { readonly pageToken: string | undefined };
};
export type ProxyLimits = Config["limits"];
