import { isIP } from "node:net";
import { Valkey } from "iovalkey";
import type { ProxyLimits } from "../config/schema.js";
import type { Log } from "../monitor/log.js";
import { bySection } from "./sections.js";
import type { LastingStore } from "./store.js";
import { watchHealth } from "./valkey-health.js";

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
      // The library would look up IPv4 addresses only.
      family: 0,
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      socketTimeout: DEAD_SOCKET_MS,
      // A server behind a shared address picks its certificate by this name.
      ...(/^(valkey|redis)s:/i.test(url) && isIP(host) === 0 && { tls: { servername: host } }),
      retryStrategy: (attempt) => Math.min(attempt * 100, MAX_RECONNECT_DELAY_MS),
    },
  );
  const { isUp, watched } = await watchHealth(client, log);

  const ageOf = bySection(limits, ({ ttlMs }) => ttlMs);
  return {
    get: async (key) => (await watched(client.get(key))) ?? undefined,
    async set(key, value) {
      await watched(client.set(key, value, "PX", ageOf(key)));
    },
    async keys(prefix) {
      const scan = client.scanStream({ match: `${prefix}*`, count: 1000 });
      const batches = (await watched(scan.toArray())) as string[][];
      // A scan may give a key twice.
      return [...new Set(batches.flat())];
    },
    async delete(key) {
      await watched(client.del(key));
    },
    isUp,
    close: () => client.disconnect(),
  };
}
