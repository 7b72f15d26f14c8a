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
import type { TokenUsage } from "./context.js";
import { type Family, spawnId } from "./family.js";
import { asText, type Fields } from "./json.js";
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

/** What one request shows of its thread. */
export interface Sighting {
  /** As the client sent it, but with the cache key that the backend got. */
  readonly request: Fields;
  readonly claims: ThreadClaims;
  readonly family: Family;
  readonly link: Link | undefined;
  readonly repairs: readonly string[];
  /** Whether a chained request can continue this one. */
  readonly isContinuable: boolean;
}

/**
 * Records a request's prefix, and finds where it left the cached one. It lives as long as the
 * reply, so it keeps no more than that needs.
 */
export class ThreadWatch {
  /** Settles once the thread's record is saved. */
  readonly saved: Promise<unknown>;
  readonly #state: State;
  readonly #id: string;
  readonly #origin: string | undefined;
  readonly #key: string | undefined;
  readonly #chained: Fingerprint | undefined;
  #break: { divergence: Divergence; isFork: boolean } | undefined;

  constructor({ request, claims, family, link, repairs, isContinuable }: Sighting, state: State) {
    const { id, origin, own, inheritedKey, newSpawn } = family;
    const earlier = link?.thread?.fingerprint;
    // Without the start of a chain there is no prefix to compare.
    const isWhole = earlier !== undefined || chainOf(request) === undefined;
    const fingerprint = isWhole ? fingerprintOf(request, earlier) : undefined;
    const isComparable = fingerprint !== undefined && claims.isTurn;
    const divergence = isComparable ? breakIn(fingerprint, family, claims) : undefined;

    this.#state = state;
    this.#id = id;
    this.#origin = origin;
    this.#key = asText(request.prompt_cache_key);
    this.#chained = isContinuable ? fingerprint : undefined;
    this.#break = divergence && { divergence, isFork: !own?.fingerprint };
    const latest = isComparable ? { fingerprint, window: claims.window } : own;
    this.saved = Promise.all([
      state.save("thread", id, { ...latest, inheritedKey, repairs }),
      newSpawn && this.#saveSpawn(newSpawn, claims.parentId !== undefined),
    ]);
  }

  /** Lets a child find this thread even if it comes before the thread's own next request. */
  async recordSpawns(response: Fields): Promise<void> {
    const { spawns } = lineageOf(response.output);
    await Promise.all(spawns.map((spawn) => this.#saveSpawn(spawnId(this.#origin, spawn), false)));
  }

  /** The thread's part of the link to the next request of the chain. */
  linkAfter(response: Fields): Link["thread"] {
    const fingerprint = this.#chained && fingerprintWithOutput(this.#chained, response);
    return fingerprint && { id: this.#id, origin: this.#origin, fingerprint };
  }

  /** The finding for a break, once. It waits for the response, which shows what the break cost. */
  takeFinding(usage: Omit<TokenUsage, "isCacheBreak"> | undefined): Finding | undefined {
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

  #saveSpawn(id: string, isChild: boolean): Promise<void> {
    return this.#state.save("spawn", id, { thread: this.#id, key: this.#key, isChild });
  }
}

/** Against the thread's last turn, or on its first against the other side of its fork. */
function breakIn(
  print: Fingerprint,
  { own, relative }: Family,
  { window }: ThreadClaims,
): Divergence | undefined {
  if (own?.fingerprint) {
    return own.window === window ? findCacheBreak(own.fingerprint, print, "turn") : undefined;
  }
  const other = relative?.record.fingerprint;
  if (!other) return undefined;
  return relative.isChild
    ? findCacheBreak(print, other, "fork")
    : findCacheBreak(other, print, "fork");
}
