import { chainOf, lineageOf } from "@callward/core";
import type { ThreadClaims } from "./codex-metadata.js";
import { asText, type Fields } from "./json.js";
import type { Link, State, Stored } from "./state.js";

/** A request's thread, and the thread that it was forked from. */
export interface Family {
  readonly id: string;
  readonly origin: string | undefined;
  /** What the thread's last turn left. */
  readonly own: Stored<"thread"> | undefined;
  /** On a thread's first turn, the other side of its fork. */
  readonly relative: { record: Stored<"thread">; isChild: boolean } | undefined;
  readonly inheritedKey: string | undefined;
  /** A spawn call in the request that no other request or response has shown yet. */
  readonly newSpawn: string | undefined;
}

export const spawnId = (origin: string | undefined, spawn: string): string => `${origin} ${spawn}`;

/** Gives `undefined` for a request with nothing to tell its thread by. */
export async function findFamily(
  request: Fields,
  claims: ThreadClaims,
  link: Link | undefined,
  state: State,
): Promise<Family | undefined> {
  const lineage = lineageOf(request.input);
  const origin = link?.thread?.origin ?? lineage.origin;
  const namedId = claims.threadId ?? link?.thread?.id;
  const named = namedId === undefined ? undefined : await state.load("thread", namedId);
  // A prewarm leaves a record with no fingerprint, and the first real turn is still to come.
  if (namedId !== undefined && named?.fingerprint) {
    const { inheritedKey } = named;
    return {
      id: namedId,
      origin,
      own: named,
      relative: undefined,
      inheritedKey,
      newSpawn: undefined,
    };
  }

  const lastSpawn = lineage.spawns.at(-1);
  const spawn = lastSpawn && spawnId(origin, lastSpawn);
  const shared = spawn ? await state.load("spawn", spawn) : undefined;
  const relativeId = claims.parentId ?? shared?.thread;
  const record = relativeId === undefined ? undefined : await state.load("thread", relativeId);
  const isChild = claims.parentId === undefined && shared?.isChild === true;

  const sentKey = asText(request.prompt_cache_key);
  const knownKey = isChild
    ? undefined
    : (record?.fingerprint?.key ?? (claims.parentId ? undefined : shared?.key));
  const inheritedKey =
    named?.inheritedKey ?? knownKey ?? (record ? undefined : guessKey(sentKey, claims));

  // Many conversations may share one cache key, so the key alone does not make a thread.
  const key = inheritedKey ?? sentKey;
  const chain = chainOf(request);
  const conversation = chain?.kind === "conversation" ? chain.id : undefined;
  const id = namedId ?? conversation ?? (key && origin && !chain ? `${key} ${origin}` : undefined);
  if (!id) return undefined;
  return {
    id,
    origin,
    own: namedId === undefined ? await state.load("thread", id) : named,
    relative: record && relativeId !== id ? { record, isChild } : undefined,
    inheritedKey,
    newSpawn: shared ? undefined : spawn,
  };
}

/**
 * For a parent that we never saw. A root thread of Codex uses its own id as key, which a fork shows
 * by doing the same. Any other key was chosen on purpose, and may well be the parent's already.
 */
function guessKey(
  sentKey: string | undefined,
  { threadId, parentId, sessionId }: ThreadClaims,
): string | undefined {
  if (!parentId || (sentKey !== undefined && sentKey !== threadId)) return undefined;
  return sessionId !== undefined && sessionId !== threadId ? sessionId : parentId;
}
