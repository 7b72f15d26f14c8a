import {
  chainOf,
  type Divergence,
  type Finding,
  type Fingerprint,
  findCacheBreak,
  fingerprintOf,
  fingerprintWithOutput,
  lineageOf,
} from "@callward/core";
import type { ThreadClaims } from "./codex-metadata.js";
import type { Usage } from "./context.js";
import { type Family, spawnId } from "./family.js";
import type { Fields } from "./json.js";
import type { Link, State } from "./state.js";

const CAUSES: Record<Divergence["kind"], string> = {
  key: "its cache key differs",
  field: "a request field differs",
  "tool-added": "a tool was added",
  "tool-removed": "a tool is missing",
  "tool-reordered": "the tools are in another order",
  "tool-changed": "a tool's declaration differs",
  "input-item": "an earlier input item differs",
};

const percent = (share: number): string => `${Math.round(100 * share)}%`;

/** Follows one request's thread: records its prefix, and finds where it left the cached one. */
export class ThreadWatch {
  readonly #family: Family;
  readonly #claims: ThreadClaims;
  readonly #state: State;
  #fingerprint: Fingerprint | undefined;
  #break: { divergence: Divergence; isFork: boolean } | undefined;

  constructor(family: Family, claims: ThreadClaims, state: State) {
    this.#family = family;
    this.#claims = claims;
    this.#state = state;
  }

  /**
   * Compares at once; the promise is only for the saving.
   *
   * @param request As the client sent it, but with the cache key that the backend got.
   */
  async record(request: Fields, link: Link | undefined, repairs: readonly string[]): Promise<void> {
    const { id, own, inheritedKey, newSpawn } = this.#family;
    const { isTurn, window, parentId } = this.#claims;
    const earlier = link?.thread?.fingerprint;
    // Without the start of a chain there is no prefix to compare.
    const isWhole = earlier !== undefined || chainOf(request) === undefined;
    this.#fingerprint = isWhole ? fingerprintOf(request, earlier) : undefined;
    const fingerprint = isTurn ? this.#fingerprint : undefined;
    if (fingerprint) this.#compare(fingerprint);
    const saved = fingerprint ? { fingerprint, window } : own;
    await Promise.all([
      this.#state.save("thread", id, { ...saved, inheritedKey, repairs }),
      newSpawn && this.#saveSpawn(newSpawn, parentId !== undefined),
    ]);
  }

  /** Lets a child find this thread even if it comes before the thread's own next request. */
  async recordSpawns(response: Fields): Promise<void> {
    const { spawns } = lineageOf(response.output);
    await Promise.all(
      spawns.map((spawn) => this.#saveSpawn(spawnId(this.#family.origin, spawn), false)),
    );
  }

  /** The thread's part of the link to the next request of the chain. */
  linkAfter(response: Fields): Link["thread"] {
    const { id, origin } = this.#family;
    return (
      this.#fingerprint && {
        id,
        origin,
        fingerprint: fingerprintWithOutput(this.#fingerprint, response),
      }
    );
  }

  /** The finding for a break, once. It waits for the response, which shows what the break cost. */
  takeFinding(usage: Omit<Usage, "isCacheBreak"> | undefined): Finding | undefined {
    if (!this.#break) return undefined;
    const { divergence, isFork } = this.#break;
    this.#break = undefined;
    const { kind, path, tool, lost } = divergence;
    const subject = isFork
      ? "A fork left its parent's prefix"
      : "A turn left the last one's prefix";
    // The name of a field is the client's text, and no real one is this long.
    const place = `at ${path.slice(0, 64)}, losing ${percent(lost)} of it`;
    const cached = usage?.inputTokens
      ? `; ${percent(usage.cachedTokens / usage.inputTokens)} of its input tokens were cached`
      : "";
    const message = `${subject}: ${CAUSES[kind]} ${place}${cached}.`;
    return {
      rule: "cache-break",
      action: "reported",
      message,
      ...(tool && { tool: tool.slice(0, 128) }),
    };
  }

  #compare(fingerprint: Fingerprint): void {
    const { own, relative } = this.#family;
    let divergence: Divergence | undefined;
    if (own?.fingerprint) {
      if (own.window === this.#claims.window)
        divergence = findCacheBreak(own.fingerprint, fingerprint, "turn");
    } else if (relative?.record.fingerprint) {
      const other = relative.record.fingerprint;
      divergence = relative.isChild
        ? findCacheBreak(fingerprint, other, "fork")
        : findCacheBreak(other, fingerprint, "fork");
    }
    this.#break = divergence && { divergence, isFork: !own?.fingerprint };
  }

  #saveSpawn(id: string, isChild: boolean): Promise<void> {
    return this.#state.save("spawn", id, {
      thread: this.#family.id,
      key: this.#fingerprint?.key,
      isChild,
    });
  }
}
