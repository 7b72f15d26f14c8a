import type { Finding, Guard, Outgoing, Switches } from "@callward/core";
import type { Limits } from "./limits.js";
import type { Store } from "./state/store.js";
import type { TurnDetails, TurnProgress, TurnRecord, TurnStart } from "./turn-record.js";

/** What the backend says of its models. Each answer comes soon, and is `undefined` if unknown. */
export interface ModelFacts {
  /** What requests for this model need beyond the profile. Asked before each is sent. */
  switchesFor(model: string): Promise<Switches | undefined>;
  /** The size of the model's context now, in tokens. Asked once the model has answered. */
  contextSizeOf(model: string): Promise<number | undefined>;
}

/** Follows one client request, as a capture does. */
export interface TurnTap {
  /** On a WebSocket: each of the backend's messages for this request, before any rule has seen it. */
  readonly onMessage?: (message: Uint8Array) => void;
  readonly onTurn?: (record: TurnRecord) => void;
}

/** Reads and writes one request with the help of earlier ones. */
export interface RequestCodec {
  /** The JSON to parse. It may have stand-ins for long strings that no rule reads. */
  readonly bytes: Uint8Array;
  /** Within `limits.depth`. If it gives `undefined`, the bytes are parsed the usual way. */
  parse(): object | undefined;
  /** The bytes of an edit of the request, with no stand-in left. */
  print(outgoing: Pick<Outgoing, "json" | "body">): Uint8Array[];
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
   * Claims about this many bytes of memory for what a turn holds.
   * Gives the function that frees them, or throws a `RequestError` if there is no room.
   *
   * @param turn The same for all claims of one turn, of which a WebSocket has many.
   */
  readonly reserve?: ((bytes: number, turn?: object) => () => void) | undefined;
  /** Gives a quicker way to parse this request, and to print its edits. */
  readonly codecFor?: ((body: Uint8Array) => RequestCodec) | undefined;
  readonly limits?: Partial<Limits> | undefined;
  /** How long traffic waits for the store. Default: 250 ms. */
  readonly storeTimeoutMs?: number | undefined;
  /** A cryptographic hash for the store's keys. Default: SHA-256 through Web Crypto, in hex. */
  readonly hash?: ((text: string) => string | Promise<string>) | undefined;
  /** The upstream's host, for the turn record. */
  readonly upstream?: string | undefined;
  /** The upstream's base URL. A lesson holds only for it, and only its hash is stored. */
  readonly baseUrl?: string | undefined;
  /** The id for the record of an HTTP request, if the client is to be told it. Default: a new UUID. */
  readonly turnId?: string | undefined;
  /** Names the client's token, for the turn record. */
  readonly tokenLabel?: string | undefined;
  /** Aborted once the client has left. The turn record then says `cancelled`, and not `cut`. */
  readonly signal?: { readonly aborted: boolean } | undefined;
  /**
   * Called when a turn starts. It may give a tap for that request.
   *
   * @param body The client's request, unless the backend began this turn unasked.
   * @param progress Tells how far the turn has come, or `undefined` if it waits for nothing.
   */
  readonly onStart?:
    | ((
        start: TurnStart,
        body: Uint8Array | undefined,
        progress: () => TurnProgress | undefined,
      ) => TurnTap | void)
    | undefined;
  /** Called once for each turn, however it ended. */
  readonly onTurn?: ((record: TurnRecord, details: TurnDetails) => void) | undefined;
  readonly onFinding?: ((finding: Finding) => void) | undefined;
  /** Called when the store failed or was too slow, and the turn went on without it. */
  readonly onStoreError?: ((error: unknown) => void) | undefined;
}
