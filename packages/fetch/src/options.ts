import {
  createGuard,
  type Finding,
  type Guard,
  type GuardOptions,
  OptionsError,
} from "@callward/core";
import {
  DEFAULT_LIMITS,
  type Limits,
  type Store,
  type TurnDetails,
  type TurnRecord,
  type TurnStart,
} from "@callward/exchange";

/** The guard's options, and those of the wrapper around it. */
export interface GuardedFetchOptions<
  Chosen extends string = string,
  OwnProfile extends string = string,
  OwnRule extends string = string,
> extends GuardOptions<Chosen, OwnProfile, OwnRule> {
  /** The `fetch` that does the sending. Default: the global one. */
  readonly fetch?: typeof fetch | undefined;
  /** Called at once for each finding. */
  readonly onFinding?: ((finding: Finding) => void) | undefined;
  /** Called when a turn starts. */
  readonly onStart?: ((start: TurnStart) => void) | undefined;
  /** Called once for each turn, when its response has ended or its body is cancelled. */
  readonly onTurn?: ((record: TurnRecord, details: TurnDetails) => void) | undefined;
  /** Where state is kept between the requests of a chain. Default: this wrapper's own memory. */
  readonly store?: Store | undefined;
  /** Called when the store failed or was too slow, and the request went on without it. */
  readonly onStoreError?: ((error: unknown) => void) | undefined;
  /** Names the profile for a request. Where it gives `undefined`, `profile` applies. */
  readonly profileFor?: ((request: Request) => string | undefined) | undefined;
  /** Says whose state a request may touch. Where it gives `undefined`, its credential does. */
  readonly scopeFor?: ((request: Request) => string | undefined) | undefined;
  /** Bounds on what one turn may make the guard hold. */
  readonly limits?: Partial<Limits> | undefined;
}

/** Checks every option, and makes the guard. */
export function guardOf(options: GuardedFetchOptions): Guard {
  requireObject(options, []);
  const { fetch, onFinding, onStart, onTurn, onStoreError, profileFor, scopeFor, ...rest } =
    options;
  const { store, limits = {}, ...guardOptions } = rest;
  const callbacks = { fetch, onFinding, onStart, onTurn, onStoreError, profileFor, scopeFor };
  for (const [name, value] of Object.entries(callbacks)) {
    if (value !== undefined && typeof value !== "function") {
      throw new OptionsError([name], "expected a function");
    }
  }
  if (
    store !== undefined &&
    (typeof store?.get !== "function" || typeof store.set !== "function")
  ) {
    throw new OptionsError(["store"], "expected an object with get and set");
  }
  requireObject(limits, ["limits"]);
  for (const [name, value] of Object.entries(limits)) {
    if (!Object.hasOwn(DEFAULT_LIMITS, name)) {
      throw new OptionsError(
        ["limits", name],
        `expected one of ${Object.keys(DEFAULT_LIMITS).join(", ")}`,
      );
    }
    if (!Number.isInteger(value) || value < 1) {
      throw new OptionsError(["limits", name], "expected a whole number above 0");
    }
  }
  return createGuard(guardOptions);
}

function requireObject(value: unknown, path: readonly string[]): void {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new OptionsError(path, "expected an object");
  }
}
