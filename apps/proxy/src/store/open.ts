import { join } from "node:path";
import type { Config } from "../config/schema.js";
import type { Log } from "../monitor/log.js";
import { userFolder } from "../user-folders.js";
import { memoryStore } from "./memory.js";
import { adoptStore, type LastingStore, type OpenStore } from "./store.js";

/** Only a command writes files unasked, so each names `disk` itself if the settings name no store. */
export const withDiskStore = <Settings extends { readonly store?: unknown }>(
  settings: Settings,
): Settings => ({ ...settings, store: settings.store ?? "disk" });

/** Where `disk` is. `undefined` for a user with no home. */
export function storeFolder(): string | undefined {
  const state = userFolder("state");
  return state && join(state, "store");
}

export async function openStore(config: Config, log: Log): Promise<OpenStore> {
  return (await openLastingStore(config, log)) ?? adoptStore(memoryStore(config.limits));
}

/** Gives `undefined` if the settings keep state in memory. */
export async function openLastingStore(
  { store = "memory", limits }: Config,
  log: Pick<Log, "info" | "warn"> = { info() {}, warn() {} },
): Promise<LastingStore | undefined> {
  if (store === "memory") return undefined;
  if (store !== "disk") return (await import("./valkey.js")).openValkey(store, limits, log);
  return (await import("./disk.js")).openDisk(storeFolder(), limits, log);
}
