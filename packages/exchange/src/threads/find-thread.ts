import { chainOf, type Guard, lineageOf } from "@callward/core";
import {
  asList,
  asText,
  dialectOfView,
  objectsIn,
  promptOf,
  type CodexMetadata,
  codexMetadataOf,
  type JsonObject,
} from "@callward/core/internal";
import type { ExchangeContext } from "../context.js";
import type { ChainRecord, Records, Stored } from "../state/records.js";

/** A request's thread, and the thread that it was forked from. */
export interface Thread {
  readonly id: string;
  /** Stands for the id in a turn record. */
  readonly hash: string | undefined;
  /** A hash of the first user message, which a thread shares with its forks. */
  readonly origin: string | undefined;
  readonly metadata: CodexMetadata;
  readonly rules: ThreadRules;
  /** What the thread's last turn saved. */
  readonly record: Stored<"thread"> | undefined;
  /** On a thread's first turn: its parent, or its child if that was seen first. */
  readonly relative?: { record: Stored<"thread">; isChild: boolean } | undefined;
  /** The parent's `prompt_cache_key`. */
  readonly inheritedKey: string | undefined;
  /** The id of a `spawn_agent` call in the request that the store does not know yet. */
  readonly newSpawn?: string | undefined;
}

/** What the rules that span several turns need. */
interface ThreadRules {
  readonly comparesPrefixes: boolean;
  readonly followsForks: boolean;
}

function threadRulesOf(guard: Guard, model: string | undefined): ThreadRules {
  const comparesPrefixes = guard.modeOf("cache-break", model) !== "off";
  return {
    comparesPrefixes,
    followsForks: comparesPrefixes || guard.modeOf("fork-cache-key", model) !== "off",
  };
}

export const spawnId = (origin: string | undefined, spawn: string): string => `${origin} ${spawn}`;

/** Gives `undefined` for a request with nothing to tell its thread by. */
export async function findThread(
  request: JsonObject,
  continued: ChainRecord | undefined,
  context: ExchangeContext,
  records: Records,
): Promise<Thread | undefined> {
  const { guard, header, onTurn } = context;
  const rules = threadRulesOf(guard, asText(request.model));
  if (dialectOfView(request)) return findNativeThread(request, continued, rules, context, records);
  const metadata = codexMetadataOf(request, header);
  const lineage = lineageOf(request.input);
  const origin = continued?.thread?.origin ?? lineage.origin;
  const namedId = metadata.threadId ?? continued?.thread?.id;
  const named = namedId === undefined ? undefined : await records.load("thread", namedId);
  // A prewarm saves no fingerprint, so the turn after it still counts as the first.
  const mayBeFork = rules.followsForks && !named?.fingerprint;
  const lastSpawn = lineage.spawns.at(-1);
  const spawn = lastSpawn && spawnId(origin, lastSpawn);
  const fork = mayBeFork ? await findFork(request, metadata, spawn, records) : undefined;
  const inheritedKey = named?.inheritedKey ?? fork?.inheritedKey;

  // Many conversations may share one cache key, so the key alone does not make a thread.
  const key = inheritedKey ?? asText(request.prompt_cache_key);
  const chain = chainOf(request);
  const conversation = chain?.kind === "conversation" ? chain.id : undefined;
  const id = namedId ?? conversation ?? (key && origin && !chain ? `${key} ${origin}` : undefined);
  if (!id) return undefined;
  return {
    id,
    hash: onTurn && (await records.shortHash(id)),
    origin,
    metadata,
    rules,
    record: namedId === undefined ? await records.load("thread", id) : named,
    relative: fork?.relativeId === id ? undefined : fork?.relative,
    inheritedKey,
    newSpawn: fork?.newSpawn,
  };
}

/** The headers in which agents name a conversation, and the agent within it. */
export const SESSION_HEADERS: readonly string[] = [
  "x-claude-code-session-id",
  "x-claude-code-agent-id",
  "x-session-id",
  "x-session-affinity",
];

/** On Chat Completions and Messages, a thread's first user message stands for it. A chain hands that on. */
async function findNativeThread(
  view: JsonObject,
  continued: ChainRecord | undefined,
  rules: ThreadRules,
  { header, onTurn }: ExchangeContext,
  records: Records,
): Promise<Thread | undefined> {
  const items = objectsIn(view.input);
  const isChained = chainOf(view) !== undefined;
  const first = promptOf({ input: [items.find(({ role }) => role === "user")] }).input;
  const origin = isChained ? continued?.thread?.origin : lineageOf(first).origin;
  if (!origin) return undefined;
  const id = JSON.stringify([dialectOfView(view)?.name, origin, ...SESSION_HEADERS.map(header)]);
  // Another conversation may have begun with the same words, and a first turn has no cache to lose.
  const isFirst =
    !isChained && !items.some(({ role, type }) => role === "assistant" || type === "function_call");
  return {
    id,
    hash: onTurn && (await records.shortHash(id)),
    origin,
    // A request for a title or a summary has no tools, and a chained one has too little to compare.
    metadata: {
      ...codexMetadataOf({}, () => undefined),
      isTurn: !isChained && asList(view.tools).length > 0,
    },
    rules,
    record: isFirst ? undefined : await records.load("thread", id),
    inheritedKey: undefined,
  };
}

/** Finds the other side of a fork by Codex's word, or else by a spawn call that both have. */
async function findFork(
  request: JsonObject,
  metadata: CodexMetadata,
  spawn: string | undefined,
  records: Records,
): Promise<Pick<Thread, "relative" | "inheritedKey" | "newSpawn"> & { relativeId: unknown }> {
  const { parentId } = metadata;
  const shared = spawn ? await records.load("spawn", spawn) : undefined;
  const relativeId = parentId ?? shared?.thread;
  const record = relativeId === undefined ? undefined : await records.load("thread", relativeId);
  const isChild = parentId === undefined && shared?.isChild === true;
  const knownKey = record?.fingerprint?.key ?? (parentId ? undefined : shared?.key);
  const guessedKey = record ? undefined : guessKey(asText(request.prompt_cache_key), metadata);
  return {
    relativeId,
    relative: record && { record, isChild },
    inheritedKey: isChild ? undefined : (knownKey ?? guessedKey),
    newSpawn: shared ? undefined : spawn,
  };
}

/**
 * The key of a parent that the store does not know. By default Codex uses a thread's id as its key.
 * If the fork's key is anything else, it was chosen on purpose and may be the parent's already.
 */
function guessKey(
  sentKey: string | undefined,
  { threadId, parentId, sessionId }: CodexMetadata,
): string | undefined {
  if (!parentId || (sentKey !== undefined && sentKey !== threadId)) return undefined;
  return sessionId !== undefined && sessionId !== threadId ? sessionId : parentId;
}
