import type { IncomingHttpHeaders } from "node:http";
import type { Guard } from "@callward/core";
import type { TurnRecord } from "@callward/exchange";
import type { Resolved } from "../config/resolve.js";
import type { Upstream } from "../transport/upstream.js";
import { describeIdentity, identify, type Identity } from "./identity.js";
import { type FactsByServer, modelFactsOf } from "./model-facts.js";
import { type Recognition, recognize } from "./recognize.js";
import type { ServerFacts } from "./server-facts.js";
import { isOtherVendor } from "./vendor.js";

/** A server that serves this many turns and answers no question is left alone for `PAUSE_MS`. */
const MAX_SILENT_TURNS = 2;
const PAUSE_MS = 300_000;

const CODEX_HEADERS = { originator: "codex" };

/** What an upstream is taken to be, and the way to ask it about its models. */
export interface KnownServer extends Identity {
  readonly base: URL;
  /** `undefined` if the server is of no kind that can be asked. */
  readonly models: ServerFacts | undefined;
}

/** What the proxy knows of the server at one base URL, for as long as it runs. */
export class UpstreamServer {
  readonly facts: FactsByServer = modelFactsOf(() => this.#upstream);
  /** The last identity found. */
  latest: Identity | undefined;
  #upstream: Upstream;
  #resolved: Resolved;
  readonly #say: (sentence: string, identity: Identity) => void;
  #recognized: Recognition = "silent";
  #asking: Promise<Recognition> | undefined;
  #askAgainAt = 0;
  #turnsInSilence = 0;
  #said: string | undefined;

  /** @param say Told when the identity is first used, and when it has changed. */
  constructor(
    upstream: Upstream,
    resolved: Resolved,
    say: (sentence: string, identity: Identity) => void,
  ) {
    this.#upstream = upstream;
    this.#resolved = resolved;
    this.#say = say;
  }

  /** Takes new settings for the same base URL. What the server has said of itself stands. */
  use(upstream: Upstream, resolved: Resolved): void {
    this.#upstream = upstream;
    this.#resolved = resolved;
    // With another key, a server that was not recognised may tell more.
    if (typeof this.#recognized === "string") this.#askAgainAt = this.#turnsInSilence = 0;
  }

  /** Finds out what it can before there is a turn. */
  async prepare(): Promise<KnownServer> {
    const identity = await this.#identity();
    // The profile of a host may depend on the client, so the first turn announces that one.
    if (identity.source !== "host" || this.#forClient(CODEX_HEADERS) === identity.guard) {
      this.#announce(identity);
    }
    const models = identity.server && this.facts[identity.server];
    return { ...identity, base: this.#upstream.base, models };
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

  /** What comes up at that address next may be another server. */
  noteOutage(): void {
    this.#askAgainAt = this.#turnsInSilence = 0;
  }

  noteTurn({ outcome }: TurnRecord): void {
    if (outcome === "unreachable") this.noteOutage();
    if (outcome !== "completed" || this.#askAgainAt > Date.now()) return;
    if (++this.#turnsInSilence >= MAX_SILENT_TURNS) this.#askAgainAt = Date.now() + PAUSE_MS;
  }

  #forClient(headers: IncomingHttpHeaders): Guard {
    return this.#resolved.guard.forUpstream(this.#upstream.base, (name) =>
      headers[name]?.toString(),
    );
  }

  async #identity(): Promise<Identity> {
    const resolved = this.#resolved;
    const identity = await identify(this.#upstream, resolved, () => this.#recognize());
    if (resolved === this.#resolved) this.latest = identity;
    return identity;
  }

  #announce(identity: Identity): void {
    const sentence = describeIdentity(this.#upstream.base.host, identity);
    if (identity.source === "named" || sentence === this.#said) return;
    this.#said = sentence;
    this.#say(sentence, identity);
  }

  /** Asks the server if it is time to. Callers share a question that is under way. */
  async #recognize(): Promise<Recognition> {
    return Date.now() < this.#askAgainAt ? this.#recognized : (this.#asking ??= this.#ask());
  }

  async #ask(): Promise<Recognition> {
    const found = await recognize(this.#upstream);
    this.#asking = undefined;
    // Until it says otherwise, a server is what it was.
    if (found === "silent") return this.#recognized;
    this.#askAgainAt = Infinity;
    return (this.#recognized = found);
  }
}
