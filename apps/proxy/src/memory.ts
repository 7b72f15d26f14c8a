import { getHeapStatistics } from "node:v8";
import { RequestError } from "@callward/exchange";

/** Bounds the memory of all requests together. */
export class Memory {
  #used = 0;
  readonly #limit: number;

  /** @param limit By default half the heap, which leaves room for replies and for one more parse. */
  constructor(limit: number = getHeapStatistics().heap_size_limit / 2) {
    this.#limit = limit;
  }

  /** One request's share. It must be freed, however the request ends. */
  share(): Share {
    let own = 0;
    const change = (bytes: number): void => {
      own += bytes;
      this.#used += bytes;
    };
    return {
      reserve: (bytes) => {
        // A request that is alone is served whatever it takes, or it would never be.
        if (this.#used > own && this.#used + bytes > this.#limit) throw this.#full();
        change(bytes);
        return () => change(-Math.min(bytes, own));
      },
      free: () => change(-own),
    };
  }

  #full(): RequestError {
    const message = `Other requests take up the ${Math.round(this.#limit)} bytes that callward's limits.memory allows. Try again.`;
    return new RequestError({ code: "callward_memory_limit", message }, 503);
  }
}

export interface Share {
  /** Gives the function that frees these bytes. @throws `RequestError` if there is no room. */
  reserve(bytes: number): () => void;
  free(): void;
}
