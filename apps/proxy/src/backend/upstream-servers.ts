import type { IncomingMessage } from "node:http";
import type { Guard } from "@callward/core";
import { hasAnthropicKey, speaksMessages } from "../anthropic-client.js";
import { publicPart } from "../base-url.js";
import type { Resolved } from "../config/resolve.js";
import { FOR_ANTHROPIC, type Upstream, upstreamsOf } from "../transport/upstream.js";
import { UpstreamServer } from "./upstream-server.js";
import type { Identity } from "./identity.js";

type Say = (sentence: string, identity: Identity) => void;

/** The upstreams that the settings name, and what is known of each. */
export class UpstreamServers {
  /** By the prefix of the paths that lead to them. */
  upstreams: ReadonlyMap<string, Upstream>;
  #resolved: Resolved;
  readonly #say: Say;
  #known = new Map<Upstream, UpstreamServer>();

  /** @param say Told what an upstream was found to be, if that is news. */
  constructor(resolved: Resolved, say: Say) {
    this.upstreams = upstreamsOf(resolved.config);
    this.#resolved = resolved;
    this.#say = (sentence, identity) => {
      const isOpenAi =
        identity.source === "host" && identity.guard.profile === this.#resolved.guard.profile;
      if (!isOpenAi) say(sentence, identity);
    };
  }

  /** Takes new settings, and keeps what is known of each base URL that they still name. */
  use(resolved: Resolved): void {
    const earlier = this.#known;
    this.upstreams = upstreamsOf(resolved.config);
    this.#resolved = resolved;
    this.#known = new Map();
    for (const upstream of new Set(this.upstreams.values())) {
      const [old, backend] =
        [...earlier].find(
          ([{ base }]) => publicPart(base.href) === publicPart(upstream.base.href),
        ) ?? [];
      if (!old || !backend) continue;
      earlier.delete(old);
      backend.use(upstream, resolved);
      this.#known.set(upstream, backend);
    }
  }

  /** Where a request under this prefix goes, so that one vendor's key never reaches another. */
  upstreamFor(prefix: string, request: IncomingMessage): Upstream | undefined {
    const isToOpenAi = this.#resolved.config.upstream.url === undefined;
    const isAnthropics = speaksMessages(request) || (isToOpenAi && hasAnthropicKey(request));
    return this.upstreams.get(isAnthropics ? FOR_ANTHROPIC : prefix);
  }

  of(upstream: Upstream): UpstreamServer {
    const backend =
      this.#known.get(upstream) ?? new UpstreamServer(upstream, this.#resolved, this.#say);
    this.#known.set(upstream, backend);
    return backend;
  }

  /** The guard of the main upstream, as far as that is known. */
  get guard(): Guard {
    const main = this.upstreams.get("/v1");
    return (main && this.of(main).latest?.guard) ?? this.#resolved.guard;
  }

  /** What each upstream in use was found to be. */
  get identities(): [host: string, identity: Identity][] {
    return [...new Set(this.upstreams.values())].flatMap((upstream) => {
      const { latest } = this.of(upstream);
      return latest ? [[upstream.base.host, latest]] : [];
    });
  }
}
