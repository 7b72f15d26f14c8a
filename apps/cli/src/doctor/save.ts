import { openLastingStore, Probes, resolveConfig } from "@callward/proxy/internal";
import type { TestedBackend } from "./backend.js";
import { isOnlyModel, listModels } from "./contact.js";
import type { Examination } from "./examine.js";
import { resultOf } from "./needs.js";

/** Leaves what a whole run found in the store of the commands. Gives whether they will use it. */
export async function save(found: Examination, backend: TestedBackend): Promise<boolean> {
  const { needs, model, halt } = found;
  // What is saved holds for the server's Responses route. On the others, turns learn for themselves.
  if (backend.client.api !== "responses") return false;
  if (halt || !needs || model === undefined) return false;
  const { config, guard } = resolveConfig(backend.settings);
  if (guard.modeOf("learn") !== "fix") return false;
  const store = await openLastingStore(config);
  if (!store) return false;
  try {
    const isForAnyModel = isOnlyModel(model, await listModels(backend));
    const probes = new Probes(store, backend.url);
    await probes.add({ ...resultOf(needs), model, isForAnyModel, source: "doctor" });
    return store.isUp();
  } catch {
    return false;
  } finally {
    store.close();
  }
}
