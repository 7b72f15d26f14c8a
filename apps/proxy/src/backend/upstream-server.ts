import type { IncomingHttpHeaders } from "node:http";
import type { Guard } from "@callward/core";
import type { ModelFacts, TurnRecord } from "@callward/exchange";
import type { Resolved } from "../config/resolve.js";
import type { Upstream } from "../transport/upstream.js";
import { describeIdentity, identify, type Identity } from "./identity.js";
import { type FactsByServer, modelFactsOf } from "./model-facts.js";
import type { ServerKind } from "./recognize.js";
import { isOtherVendor } from "./vendor.js";

/** A server that serves this many turns and answers no question is left alone for `PAUSE_MS`. */
const MAX_SILENT_TURNS = 2;
const PAUSE_MS = 300_000;

const CODEX_HEADERS = { originator: "codex" };

/** The kind of a server, and the way to ask it about its models. */
export interface KnownServer {
  readonly kind: ServerKind;
  readonly models: ModelFacts;
}

/** What the proxy knows of the server behind one upstream, for as long as it runs. */
export class UpstreamServer {
  readonly facts: FactsByServer;
  /** The last identity found. */
  latest: Identity | undefined;
  readonly #upstream: Upstream;
  readonly #resolved: Resolved;
  readonly #say: (sentence: string, identity: Identity) => void;
  #asking: Promise<Identity> | undefined;
  #askAgainAt = 0;
  #turnsInSilence = 0;
  #said: string | undefined;

  /** @param say Told when the identity is first used, and when it has changed. */
  constructor(
    upstream: Upstream,
    resolved: Resolved,
    say: (sentence: string, identity: Identity) => void,
  ) {
    this.facts = modelFactsOf(upstream);
    this.#upstream = upstream;
    this.#resolved = resolved;
    this.#say = say;
  }

  /** Finds out what it can before there is a turn. */
  async prepare(): Promise<KnownServer | undefined> {
    const identity = await this.#identity();
    // The profile of a host may depend on the client, so the first turn announces that one.
    if (identity.source !== "host" || this.#forClient(CODEX_HEADERS) === identity.guard) {
      this.#announce(identity);
    }
    return identity.server && { kind: identity.server, models: this.facts[identity.server] };
  }

  /** Whether the server is known not to be OpenAI's. */
  async isOtherVendor(): Promise<boolean> {
    return isOtherVendor(this.#upstream.base, await this.#identity());
  }

  /** The guard for a turn with these headers. */
  async guardFor(headers: IncomingHttpHeaders): Promise<Guard> {
    const identity = await this.#identity();
    const guard = identity.source === "host" ? this.#forClient(headers) : identity.guard;
    if (guard === identity.guard) this.#announce(identity);
    return guard;
  }

  noteTurn({ outcome }: TurnRecord): void {
    // What comes up at that address next may be another server.
    if (outcome === "unreachable") this.#askAgainAt = this.#turnsInSilence = 0;
    if (outcome !== "completed" || this.#askAgainAt > Date.now()) return;
    if (++this.#turnsInSilence >= MAX_SILENT_TURNS) this.#askAgainAt = Date.now() + PAUSE_MS;
  }

  #forClient(headers: IncomingHttpHeaders): Guard {
    return this.#resolved.guard.forUpstream(this.#upstream.base, (name) =>
      headers[name]?.toString(),
    );
  }

  /** Asks the server if it is time to. Callers share a question that is under way. */
  async #identity(): Promise<Identity> {
    if (this.latest && Date.now() < this.#askAgainAt) return this.latest;
    return (this.#asking ??= this.#ask());
  }

  #announce(identity: Identity): void {
    const sentence = describeIdentity(this.#upstream.base.host, identity);
    if (identity.source === "named" || sentence === this.#said) return;
    this.#said = sentence;
    this.#say(sentence, identity);
  }

  async #ask(): Promise<Identity> {
    const found = await identify(this.#upstream, this.#resolved);
    this.#asking = undefined;
    if (found.source !== "silent") this.#askAgainAt = Infinity;
    // Until it says otherwise, a server is what it was.
    return (this.latest = found.source === "silent" ? (this.latest ?? found) : found);
  }
}
