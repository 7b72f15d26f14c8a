import type { Store } from "@callward/exchange";

export interface OpenStore extends Store {
  isUp(): boolean;
  close(): void;
}

/** A store that outlives the process, so that another command may look into it. */
export interface LastingStore extends OpenStore {
  /** The keys that start with this prefix. Some may have expired. */
  keys(prefix: string): Promise<string[]>;
  delete(key: string): Promise<void>;
}

export const adoptStore = (store: Store): OpenStore => ({
  get: (key) => store.get(key),
  set: (key, value) => store.set(key, value),
  isUp: () => true,
  close() {},
});
