import type { Finding, Guard, Switches } from "@callward/core";
import type { Limits } from "./limits.js";
import type { Store } from "./state/store.js";
import type { TokenUsage, TurnDetails, TurnRecord } from "./turn-record.js";

/** What the backend says of its models. Each answer comes soon, and is `undefined` if unknown. */
export interface ModelFacts {
  /** What requests for this model need beyond the profile. Asked before each is sent. */
  switchesFor(model: string): Promise<Switches | undefined>;
  /** The size of the model's context now, in tokens. Asked once the model has answered. */
  contextSizeOf(model: string): Promise<number | undefined>;
}

/** What guarding needs, whatever the transport. */
export interface ExchangeContext {
  readonly guard: Guard;
  readonly store: Store;
  /** Whose state this is, such as the caller's credential. Only its hash is stored. */
  readonly scope: string;
  /** Reads a header of the client's request or upgrade, by its lower-case name. */
  readonly header: (name: string) => string | undefined;
  /**
   * Sends a GET with the client's credentials and query to a path under the upstream's base URL.
   * Gives the body of a successful answer. It is used only to recover state that was lost.
   */
  readonly readStored: (path: string) => Promise<string | undefined>;
  readonly models?: ModelFacts | undefined;
  /**
   * Claims about this many bytes of memory for a parsed request, until the backend has answered it.
   * Gives the function that frees them, or throws a `RequestError` if there is no room.
   */
  readonly reserve?: ((bytes: number) => () => void) | undefined;
  /**
   * Parses a request's body with the help of earlier ones, and within `limits.depth`. If it gives
   * `undefined`, the body is parsed the usual way.
   */
  readonly parseRequest?: ((body: Uint8Array) => object | undefined) | undefined;
  readonly limits?: Partial<Limits> | undefined;
  /** How long traffic waits for the store. Default: 250 ms. */
  readonly storeTimeoutMs?: number | undefined;
  /** A cryptographic hash for the store's keys. Default: SHA-256 through Web Crypto, in hex. */
  readonly hash?: ((text: string) => string | Promise<string>) | undefined;
  /** The upstream's host, for the turn record. */
  readonly upstream?: string | undefined;
  /** The upstream's base URL. Lessons hold only for it. Only its hash is stored. */
  readonly baseUrl?: string | undefined;
  /** The id for the record of an HTTP request, if the client is to be told it. Default: a new UUID. */
  readonly turnId?: string | undefined;
  /** Aborted once the client has left. The turn record then says `cancelled`, and not `cut`. */
  readonly signal?: { readonly aborted: boolean } | undefined;
  /** Called once for each turn, however it ended. */
  readonly onTurn?: ((record: TurnRecord, details: TurnDetails) => void) | undefined;
  readonly onFinding?: ((finding: Finding) => void) | undefined;
  readonly onUsage?: ((usage: TokenUsage) => void) | undefined;
  /** Called when the store failed or was too slow, and the turn went on without it. */
  readonly onStoreError?: ((error: unknown) => void) | undefined;
}
