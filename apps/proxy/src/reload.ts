import { refuseOpenKey } from "./access.js";
import { ConfigError } from "./config/errors.js";
import type { Resolved } from "./config/resolve.js";
import type { Config } from "./config/schema.js";
import { snakeCase } from "./config/spelling.js";
import { codeOf } from "./errors.js";
import type { Log } from "./monitor/log.js";
import type { Service } from "./service.js";

/** Settings that are used once, to open something at start-up. */
const FIXED = ["host", "port", "store", "capture", "logLevel", "logFormat"] as const;
const FIXED_LIMITS = ["memory", "storeSize", "storeAge", "capture"] as const;

/** Reads the settings anew. */
export type Reread = () => Promise<Resolved & { readonly hasOldImports?: boolean }>;

/** Gives a running service new settings. If they would not pass at start-up, the old ones stay. */
export async function reload(service: Service, read: Reread, log: Log): Promise<void> {
  try {
    const { hasOldImports, ...next } = await read();
    const old = service.config;
    const limits = { ...next.config.limits, ...pick(old.limits, FIXED_LIMITS) };
    const config: Config = { ...next.config, ...pick(old, FIXED), limits };
    refuseOpenKey(config);
    if (old.tokens.length > 0 && config.tokens.length === 0) {
      throw new ConfigError("only a restart takes the last client token away");
    }
    service.use({ ...next, config });
    log.info({}, "The settings were reloaded.");

    const waiting = [
      ...FIXED.filter((key) => next.config[key] !== old[key]),
      ...FIXED_LIMITS.filter((key) => next.config.limits[key] !== old.limits[key]).map(
        (key) => `limits.${key}`,
      ),
      ...(hasOldImports ? ["any change to the files that rule_module imports"] : []),
    ];
    if (waiting.length > 0) {
      log.warn({}, `A restart is needed for: ${waiting.map(snakeCase).join(", ")}.`);
    }
  } catch (error) {
    const cause = error instanceof ConfigError ? error.message : codeOf(error);
    log.error({}, `The reload failed, and the old settings stay: ${cause}`);
  }
}

const pick = <Table, Key extends keyof Table>(
  table: Table,
  keys: readonly Key[],
): Pick<Table, Key> => Object.fromEntries(keys.map((key) => [key, table[key]])) as Pick<Table, Key>;
