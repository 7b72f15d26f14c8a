import { once } from "node:events";
import { isIP } from "node:net";
import { Valkey } from "iovalkey";
import type { ProxyLimits } from "../config/schema.js";
import { codeOf } from "../errors.js";
import type { Log } from "../monitor/log.js";
import { bySection } from "./sections.js";
import type { LastingStore } from "./store.js";

const FIRST_CONNECT_MS = 1000;
const MAX_RECONNECT_DELAY_MS = 1000;
/** A server that has stopped answering is dropped after this long, and commands stop piling up. */
const DEAD_SOCKET_MS = 5000;

export async function openValkey(
  url: string,
  limits: ProxyLimits,
  log: Pick<Log, "info" | "warn">,
): Promise<LastingStore> {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, "");
  // While the server is away, commands fail at once: traffic must not queue up behind them.
  const client = new Valkey(
    url.replace(/^(valkey|redis)(s?)/i, (_, __, tls: string) => `redis${tls.toLowerCase()}`),
    {
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      socketTimeout: DEAD_SOCKET_MS,
      // A server behind a shared address picks its certificate by this name.
      ...(/^(valkey|redis)s:/i.test(url) && isIP(host) === 0 && { tls: { servername: host } }),
      retryStrategy: (attempt) => Math.min(attempt * 100, MAX_RECONNECT_DELAY_MS),
    },
  );
  let isKnownDown = false;
  client.on("error", (error) => {
    if (!isKnownDown) {
      const cause = /^(WRONGPASS|NOAUTH|NOPERM)\b/.exec(error.message)?.[0];
      const problem = cause
        ? "The store refused callward's password, or needs one in its URL"
        : "The store is down";
      log.warn({ cause: cause ?? codeOf(error) }, `${problem}. Traffic flows on without it.`);
    }
    isKnownDown = true;
  });
  client.on("ready", () => {
    if (isKnownDown) log.info({}, "The store is back.");
    isKnownDown = false;
  });
  // A failure has been logged above, and is no reason not to start.
  await once(client, "ready", { signal: AbortSignal.timeout(FIRST_CONNECT_MS) }).catch(() => {});

  const ageOf = bySection(limits, ({ ttlMs }) => ttlMs);
  return {
    get: async (key) => (await client.get(key)) ?? undefined,
    async set(key, value) {
      await client.set(key, value, "PX", ageOf(key));
    },
    async keys(prefix) {
      const scan = client.scanStream({ match: `${prefix}*`, count: 1000 });
      const batches = (await scan.toArray()) as string[][];
      // A scan may give a key twice.
      return [...new Set(batches.flat())];
    },
    async delete(key) {
      await client.del(key);
    },
    isUp: () => client.status === "ready",
    close: () => client.disconnect(),
  };
}
