import {
  createGuard,
  type Finding,
  type Guard,
  type GuardOptions,
  OptionsError,
} from "@callward/core";
import { DEFAULT_LIMITS, type Limits, type Store } from "@callward/exchange";

/** The guard's options, and those of the wrapper around it. */
export interface GuardedFetchOptions extends GuardOptions {
  /** The `fetch` that does the sending. Default: the global one. */
  readonly fetch?: typeof fetch | undefined;
  readonly onFinding?: ((finding: Finding) => void) | undefined;
  /** Where state is kept between the requests of a chain. Default: this wrapper's own memory. */
  readonly store?: Store | undefined;
  /** Names the profile for a request. Where it gives `undefined`, `profile` applies. */
  readonly profileFor?: ((request: Request) => string | undefined) | undefined;
  /** Says whose state a request may touch. Where it gives `undefined`, its host and credential do. */
  readonly scopeFor?: ((request: Request) => string | undefined) | undefined;
  readonly limits?: Partial<Limits> | undefined;
}

/** Checks every option, and makes the guard. */
export function guardOf(options: GuardedFetchOptions): Guard {
  const { fetch, onFinding, store, profileFor, scopeFor, limits = {}, ...guardOptions } = options;
  for (const [name, value] of Object.entries({ fetch, onFinding, profileFor, scopeFor })) {
    if (value !== undefined && typeof value !== "function")
      throw new OptionsError([name], "expected a function");
  }
  if (
    store !== undefined &&
    (typeof store?.get !== "function" || typeof store.set !== "function")
  ) {
    throw new OptionsError(["store"], "expected an object with get and set");
  }
  for (const [name, value] of Object.entries(limits)) {
    if (!Object.hasOwn(DEFAULT_LIMITS, name)) {
      throw new OptionsError(
        ["limits", name],
        `expected one of ${Object.keys(DEFAULT_LIMITS).join(", ")}`,
      );
    }
    if (!Number.isInteger(value) || value < 1)
      throw new OptionsError(["limits", name], "expected a whole number above 0");
  }
  return createGuard(guardOptions);
}
