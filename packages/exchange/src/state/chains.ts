import type { Chain } from "@callward/core";
import { LRUCache } from "lru-cache";
import type { ChainRecord, Records } from "./records.js";

/** The backend closes a WebSocket after an hour, so one never reaches this many responses. */
const MAX_LOCAL_RECORDS = 4096;

/** Keeps what each response leaves for the next request of its chain. */
export class ChainStore {
  readonly records: Records;
  /** A WebSocket can continue a response that the backend does not store, so it keeps its own. */
  readonly isConnection: boolean;
  readonly #local: LRUCache<string, ChainRecord> | undefined;

  constructor(records: Records, lifetime: "request" | "connection") {
    this.records = records;
    this.isConnection = lifetime === "connection";
    if (this.isConnection) {
      this.#local = new LRUCache({ maxSize: MAX_LOCAL_RECORDS, sizeCalculation: () => 1 });
    }
  }

  async load({ kind, id }: Chain): Promise<ChainRecord | undefined> {
    return (kind === "response" && this.#local?.get(id)) || this.records.load(kind, id);
  }

  /** @param request Whether the backend stores the response, and the chain that it continues. */
  async save(
    responseId: string,
    record: ChainRecord,
    request: { readonly isStored: boolean; readonly continued: Chain | undefined },
  ): Promise<void> {
    const { isStored, continued } = request;
    const local = this.#local;
    if (local) {
      // Each fingerprint holds the whole chain, so keeping them all would take quadratic memory.
      const previous = continued && local.get(continued.id);
      if (previous) local.set(continued.id, { carry: previous.carry });
      local.set(responseId, record);
    }
    await Promise.all([
      isStored && this.records.save("response", responseId, record),
      continued?.kind === "conversation" && this.records.save("conversation", continued.id, record),
    ]);
  }
}
