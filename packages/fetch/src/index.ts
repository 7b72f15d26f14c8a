export { type Finding, OptionsError } from "@callward/core";
export {
  createMemoryStore,
  type Limits,
  type MemoryStoreOptions,
  type Store,
  type TurnRecord,
  type TurnStart,
} from "@callward/exchange";
export { guardedFetch } from "./guarded-fetch.js";
export type { GuardedFetchOptions } from "./options.js";
