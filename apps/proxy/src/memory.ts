import { getHeapStatistics } from "node:v8";
import { RequestError } from "@callward/exchange";

/** Half the heap leaves room for garbage, and for the work of the moment. */
const HALF_THE_HEAP = getHeapStatistics().heap_size_limit / 2;

/** Bounds the memory of all that turns hold together. */
export class Memory {
  readonly limit: number;
  #used = 0;
  readonly #shares = new WeakMap<object, Share>();

  readonly #cached: () => number;

  /** @param cached Gives what the request cache takes now. */
  constructor(cached: () => number, limit: number = HALF_THE_HEAP) {
    this.#cached = cached;
    this.limit = limit;
  }

  /** The share of one turn on a WebSocket, which frees all that it reserves. */
  shareOf(turn: object): Share {
    const share = this.#shares.get(turn) ?? this.share();
    this.#shares.set(turn, share);
    return share;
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
        // A turn that is alone is served as far as the heap allows, or it would never be.
        if (own + bytes > Math.max(this.limit, 1.5 * HALF_THE_HEAP)) throw tooLarge();
        // The last tenth is kept for small turns, so that large ones cannot shut them out.
        const room = own + bytes > this.limit / 100 ? 0.9 * this.limit : this.limit;
        if (this.#used > own && this.#used + this.#cached() + bytes > room) throw this.#full();

        change(bytes);
        return () => change(-Math.min(bytes, own));
      },
      free: () => change(-own),
    };
  }

  #full(): RequestError {
    const message = `Other turns take up the ${Math.round(this.limit)} bytes that callward's limits.memory allows. Try again.`;
    return new RequestError({ code: "callward_memory_limit", message }, 503);
  }
}

function tooLarge(): RequestError {
  const message =
    "This turn is too large for callward's memory. Start callward with more, as in NODE_OPTIONS=--max-old-space-size=4096.";
  return new RequestError({ code: "callward_memory_limit", message });
}

export interface Share {
  /** Gives the function that frees these bytes. @throws `RequestError` if there is no room. */
  reserve(bytes: number): () => void;
  free(): void;
}
