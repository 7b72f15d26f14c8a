import { join } from "node:path";
import type { ProxyLimits } from "../config/schema.js";
import { codeOf } from "../errors.js";
import type { Log } from "../monitor/log.js";
import { memoryStore } from "./memory.js";
import { bySection } from "./sections.js";
import { adoptStore, type LastingStore } from "./store.js";
import { ValueFolder } from "./value-folder.js";

const MEANWHILE = "State is kept in memory, and a restart loses it.";

/**
 * The store in a folder. What cannot be written there stays in memory, so that a read-only home or
 * a full disk still lets no side effect run twice.
 *
 * @param root `undefined` for a user with no home.
 */
export function openDisk(
  root: string | undefined,
  limits: ProxyLimits,
  log: Pick<Log, "info" | "warn">,
): LastingStore {
  const unsaved = memoryStore(limits);
  if (root === undefined) {
    log.warn({}, `The store is down: neither HOME nor XDG_STATE_HOME is set. ${MEANWHILE}`);
    const nothing = { keys: async () => [], delete: async () => {} };
    return { ...adoptStore(unsaved), ...nothing, isUp: () => false };
  }

  let isUp = true;
  function tryTo(write: () => void): boolean {
    try {
      write();
      return true;
    } catch (error) {
      const cause = codeOf(error);
      if (isUp) {
        log.warn({ cause }, `The store is down: cannot write to ${root} (${cause}). ${MEANWHILE}`);
      }
      return (isUp = false);
    }
  }
  const folders: ValueFolder[] = [];
  const folderFor = bySection(limits, (section) => {
    const folder = new ValueFolder(join(root, section.name), section);
    folders.push(folder);
    tryTo(() => folder.prepare());
    return folder;
  });

  return {
    get: async (key) => (await unsaved.get(key)) || folderFor(key).get(key),
    async set(key, value) {
      if (!tryTo(() => folderFor(key).set(key, value))) return unsaved.set(key, value);
      if (!isUp) log.info({}, "The store is back.");
      isUp = true;
      // A memory store cannot delete, so an empty value stands for none.
      if (await unsaved.get(key)) await unsaved.set(key, "");
    },
    keys: (prefix) => folderFor(prefix).keys(prefix),
    delete: (key) => folderFor(key).delete(key),
    isUp: () => isUp,
    close: () => folders.forEach((folder) => folder.close()),
  };
}
