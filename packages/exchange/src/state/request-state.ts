import {
  type Carry,
  type Chain,
  chainOf,
  type Finding,
  type Memories,
  type Refusal,
  type Reply,
  type Switches,
  type Turn,
  type TurnOptions,
} from "@callward/core";
import {
  asObject,
  asText,
  dialectOfView,
  type JsonObject,
  nativeReplyOf,
  notify,
  promptOf,
  wordsInPrompt,
} from "@callward/core/internal";
import type { ExchangeContext } from "../context.js";
import { explainCacheBreak, wasCached } from "../threads/cache-monitor.js";
import { findThread, type Thread } from "../threads/find-thread.js";
import { PromptSizes } from "../threads/prompt-sizes.js";
import { type AcceptedTurn, ThreadRecorder } from "../threads/thread-recorder.js";
import type { TokenUsage } from "../turn-record.js";
import type { ChainStore } from "./chains.js";
import { DeliveredCalls } from "./delivered.js";
import { keysOf } from "./finding-keys.js";
import { StoredMemories } from "./memories.js";
import type { ChainRecord } from "./records.js";
import { recoverCarry } from "./recovery.js";

/** What a turn reads from the store, and leaves in it. */
export interface TurnState {
  /** Whether the client may resume the stream on another connection. */
  readonly isResumable: boolean;
  readonly threadHash?: string | undefined;
  readonly lessons?: readonly Switches[];
  readonly delivered?: DeliveredCalls | undefined;
  /** Saves what the chain's next request, or a later read, needs from the reply so far. */
  saveChain(reply: Reply): Promise<void>;
  /** Saves what the turn has shown of the backend, once. */
  remember?(): Promise<void>;
  /** Whether an earlier turn on the same response had this finding. Each counts once. */
  wasReported?(finding: Finding): boolean;
  /** Saves everything, and gives the response's token counts. @param found The turn's findings so far. */
  save(reply: Reply, found: readonly Finding[]): Promise<TokenUsage | undefined>;
}

/** What is needed only until the backend has accepted the request. It is large, so it then goes. */
interface Loaded {
  readonly sent: JsonObject;
  readonly continued: ChainRecord | undefined;
  readonly thread: Thread | undefined;
}

/** A template fails at once. A gateway may take longer, and gets more time once it has done so. */
const HOLD_MS = 500;
const LONG_HOLD_MS = 15_000;
const WARY_MS = 10 * 60_000;

/** The state of a request's chain and thread. */
export class RequestState implements TurnState {
  #options: TurnOptions = {};
  delivered: DeliveredCalls | undefined;
  threadHash: string | undefined;
  lessons: readonly Switches[] = [];
  readonly isResumable: boolean;
  readonly #context: ExchangeContext;
  readonly #chains: ChainStore;
  readonly #chain: Chain | undefined;
  #memories: StoredMemories | undefined;
  #loaded: Loaded | undefined;
  #prompt: PromptSizes | undefined;
  #turn: Turn<JsonObject> | undefined;
  #unrecorded: AcceptedTurn | undefined;
  #recorder: ThreadRecorder | undefined;

  static async load(
    sent: JsonObject,
    route: "create" | "input",
    context: ExchangeContext,
    chains: ChainStore,
  ): Promise<RequestState> {
    const state = new RequestState(sent, context, chains);
    await state.#load(sent, route);
    return state;
  }

  private constructor(sent: JsonObject, context: ExchangeContext, chains: ChainStore) {
    this.isResumable = sent.background === true;
    this.#context = context;
    this.#chains = chains;
    this.#chain = chainOf(sent);
  }

  async #load(sent: JsonObject, route: "create" | "input"): Promise<void> {
    const { guard, models } = this.#context;
    const { records } = this.#chains;
    const model = asText(sent.model);
    const continued = this.#chain && (await this.#chains.load(this.#chain));
    const thread = await findThread(sent, continued, this.#context, records);
    const stored = new StoredMemories(records, this.#context, model, dialectOfView(sent)?.name);
    const loading = stored.load(thread);
    const told = model === undefined ? undefined : await models?.switchesFor(model);
    // A prewarm completes too, but is not the retry that the client is about to make.
    const makesCalls = route === "create" && sent.generate !== false;
    if (thread && makesCalls && guard.modeOf("dedupe", model) !== "off") {
      this.delivered = await DeliveredCalls.load(records, thread, sent, this.#chain !== undefined);
    }
    if (models && model && guard.modeOf("cut-prompt", model) !== "off") {
      this.#prompt = new PromptSizes(models, model, thread?.id, records);
    }
    const memories = await loading;
    // What one endpoint refuses says nothing of the one that answers.
    if (route === "create") this.#memories = stored;
    this.lessons = lessonsOf(memories);
    this.threadHash = thread?.hash;
    this.#loaded = { sent, continued, thread };
    // The endpoint that counts tokens refuses a cache key, so there none is ever added.
    const takesKey = route === "create" || sent.prompt_cache_key !== undefined;
    this.#options = {
      route,
      carry: continued?.carry,
      cacheKey: takesKey ? thread?.inheritedKey : undefined,
      delivered: this.delivered?.earlier,
      promptLimits: this.#prompt?.limits,
      needs: told && [{ ...told, source: "server" }],
      memories,
    };
  }

  /** Works the chain's carry out anew, if this refusal shows that it was lost or stale. */
  async recoverCarry(refusal: Refusal): Promise<Carry | undefined> {
    const { sent, continued } = this.#loaded ?? {};
    // A carry from the store may be older than a save that failed. A connection's own cannot be.
    if (!sent || !this.#chain || (continued && sent.store === false)) return undefined;
    // Only Responses can read a stored answer again.
    if (dialectOfView(sent)) return undefined;
    return recoverCarry(sent, this.#chain, continued?.carry, refusal, this.#context);
  }

  open(onFinding: TurnOptions["onFinding"], isCompressed: boolean): Turn<JsonObject> {
    const options = { ...this.#options, header: this.#context.header, onFinding, isCompressed };
    return (this.#turn = this.#context.guard.open(this.#loaded?.sent ?? {}, options));
  }

  /** How long to keep the start of a response from the client, in case it fails and can be sent again. */
  get holdMs(): number {
    const failedAt = this.#options.memories?.backend?.failedLateAt ?? -Infinity;
    return Date.now() - failedAt < WARY_MS ? LONG_HOLD_MS : HOLD_MS;
  }

  /** Takes the turn whose request the backend has accepted. */
  async accept(turn: Turn<JsonObject>): Promise<void> {
    const { sent, continued, thread } = this.#loaded ?? {};
    const loading = this.#prompt?.load(wordsInPrompt(turn.request));
    const { prompt_cache_key } = turn.request;
    const request = { ...(sent && dialectOfView(sent) ? promptOf(sent) : sent), prompt_cache_key };
    this.#loaded = undefined;
    turn.accepted();
    if (thread) {
      this.#unrecorded = { request, thread, continued };
      // Hashing the request takes time, so it waits until the first events are on their way.
      setTimeout(this.#recordThread, 0);
    }
    await loading;
  }

  async saveChain(reply: Reply, found: readonly Finding[] = []): Promise<void> {
    const response = asObject(reply.response);
    const id = asText(response?.id);
    if (!response || !id || !this.#isContinuable) return;
    const record = {
      carry: reply.carry(),
      findings: keysOf(found),
      thread: this.#recorder?.afterResponse(response),
    };
    await this.#chains.save(id, record, {
      isStored: this.#turn?.isStored === true,
      continued: this.#chain,
    });
  }

  async save(reply: Reply, findings: readonly Finding[]): Promise<TokenUsage | undefined> {
    this.#recordThread();
    const response = asObject(reply.response) ?? {};
    const found = this.#recorder?.takeCacheBreak();
    // Anthropic leaves a part of Claude Code's prompt out of its cache, and only the counts show that.
    const isCached =
      found &&
      this.#turn &&
      nativeReplyOf(this.#turn) &&
      wasCached(found, usageIn(reply.usage, false));
    const cacheBreak = isCached ? undefined : found;
    const usage = usageIn(reply.usage, cacheBreak !== undefined);
    if (cacheBreak) {
      this.#turn?.report("cache-break", explainCacheBreak(cacheBreak, usage), cacheBreak.tool);
    }
    const hasWorked = response.status !== "failed";
    await Promise.all([
      hasWorked && usage && this.#prompt?.save(usage.inputTokens),
      this.saveChain(reply, findings),
      this.#recorder?.save(response),
    ]);
    return usage;
  }

  /** It may run on a timer, so it must not throw, whatever a stored record holds. */
  readonly #recordThread = (): void => {
    const accepted = this.#unrecorded;
    this.#unrecorded = undefined;
    try {
      if (accepted) {
        this.#recorder = new ThreadRecorder(accepted, this.#isContinuable, this.#chains.records);
      }
    } catch (error) {
      notify(this.#context.onStoreError, error);
    }
  };

  async remember(): Promise<void> {
    const [turn, stored] = [this.#turn, this.#memories];
    this.#memories = undefined;
    if (turn && stored) {
      this.lessons = lessonsOf(await stored.save((known) => turn.remember(known)));
    }
  }

  /** Whether a later request can continue this one by its id or its conversation. */
  get #isContinuable(): boolean {
    return (
      this.#turn?.isStored || this.#chains.isConnection || this.#chain?.kind === "conversation"
    );
  }
}

const lessonsOf = ({ backend }: Memories): Switches[] =>
  backend?.lessons?.map(({ switches }) => switches) ?? [];

function usageIn(usage: unknown, isCacheBreak: boolean): TokenUsage | undefined {
  const { input_tokens, input_tokens_details, output_tokens } = asObject(usage) ?? {};
  const inputTokens = asCount(input_tokens);
  if (inputTokens === undefined) return undefined;
  const cached = asCount(asObject(input_tokens_details)?.cached_tokens);
  const counts = {
    inputTokens,
    cachedTokens: cached ?? 0,
    outputTokens: asCount(output_tokens) ?? 0,
    isCacheBreak,
  };
  return cached === undefined ? { ...counts, isCacheUnknown: true } : counts;
}

const asCount = (value: unknown): number | undefined =>
  typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
