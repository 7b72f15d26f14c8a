import type { Chain } from "@callward/core";
import type { Link, State } from "./state.js";

/** More responses than a connection's hour has room for. */
const MAX_LINKS = 4096;

/** Where the links of chains are kept: in the store, and on a WebSocket with the connection too. */
export class Links {
  readonly #state: State;
  readonly #local: Map<string, Link> | undefined;

  constructor(state: State, lifetime: "request" | "connection") {
    this.#state = state;
    this.#local = lifetime === "connection" ? new Map() : undefined;
  }

  /** Whether any later request can continue a response. */
  keeps(isStored: boolean): boolean {
    return isStored || this.#local !== undefined;
  }

  async load({ kind, id }: Chain): Promise<Link | undefined> {
    return (kind === "response" && this.#local?.get(id)) || this.#state.load(kind, id);
  }

  /** @param continued The chain that the response's request continued. */
  async save(
    responseId: string,
    link: Link,
    isStored: boolean,
    continued: Chain | undefined,
  ): Promise<void> {
    const local = this.#local;
    if (local) {
      // Each fingerprint holds the whole chain, so keeping them all would take quadratic memory.
      const previous = continued && local.get(continued.id);
      if (previous) local.set(continued.id, { carry: previous.carry });
      local.set(responseId, link);
      if (local.size > MAX_LINKS) local.delete(local.keys().next().value ?? "");
    }
    await Promise.all([
      isStored && this.#state.save("response", responseId, link),
      continued?.kind === "conversation" && this.#state.save("conversation", continued.id, link),
    ]);
  }
}
