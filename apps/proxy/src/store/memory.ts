import { createMemoryStore, type Store } from "@callward/exchange";
import type { ProxyLimits } from "../config/schema.js";
import { bySection } from "./sections.js";

export function memoryStore(limits: ProxyLimits): Store {
  const storeFor = bySection(limits, createMemoryStore);
  return {
    get: (key) => storeFor(key).get(key),
    set: (key, value) => storeFor(key).set(key, value),
  };
}
