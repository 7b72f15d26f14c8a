import {
  type Chain,
  chainOf,
  type Exchange,
  type ExchangeOptions,
  type Finding,
  type Refusal,
  type Reply,
  type Switches,
} from "@callward/core";
import { asObject, asText, type JsonObject, notify, wordsInPrompt } from "@callward/core/internal";
import type { ExchangeContext } from "./context.js";
import type { OptionsSource } from "./retry.js";
import { findThread, type Thread } from "./threads/find-thread.js";
import { PromptSizes } from "./threads/prompt-sizes.js";
import { modeOf } from "./threads/rule-modes.js";
import { repairsOf, ThreadRecorder } from "./threads/thread-recorder.js";
import type { Route, TurnRecord } from "./turn-record.js";
import type { ChainStore } from "./state/chains.js";
import { DeliveredCalls } from "./state/delivered.js";
import { keysOf } from "./state/finding-keys.js";
import { LessonStore } from "./state/lessons.js";
import type { ChainRecord } from "./state/records.js";
import { recoverCarry } from "./state/recovery.js";

/** What a turn leaves in the store. */
export interface TurnState {
  /** Whether the client may resume the stream on another connection. */
  readonly isResumable: boolean;
  readonly threadHash?: string | undefined;
  readonly lessons?: readonly Switches[];
  readonly delivered?: DeliveredCalls | undefined;
  /** Saves what the chain's next request, or a later read, needs from the reply so far. */
  saveChain(reply: Reply): Promise<void>;
  /** Whether an earlier turn on the same response had this finding. Each counts once. */
  wasReported?(finding: Finding): boolean;
  /** Saves everything, and gives the response's token counts. @param found The turn's findings so far. */
  save(
    reply: Reply,
    onFinding: (finding: Finding) => void,
    found: readonly Finding[],
  ): Promise<TurnRecord["usage"]>;
}

/** What is needed only until the backend has taken the request. It is large, so it then goes. */
interface Loaded {
  readonly sent: JsonObject;
  readonly continued: ChainRecord | undefined;
  readonly thread: Thread | undefined;
  readonly switches: Switches | undefined;
  readonly delivered: DeliveredCalls | undefined;
  readonly lessonStore: LessonStore;
  readonly lessons: readonly Switches[];
  accepted?: Exchange<JsonObject>;
}

/** The state of a request's chain and thread. */
export class RequestState implements TurnState, OptionsSource {
  options: ExchangeOptions;
  readonly mayBeChat: boolean;
  readonly delivered: DeliveredCalls | undefined;
  readonly isResumable: boolean;
  readonly threadHash: string | undefined;
  lessons: readonly Switches[];
  readonly #lessonStore: LessonStore;
  /** Lessons that the backend has taken a request under, and that count once it has answered. */
  #tried: readonly Switches[] = [];
  readonly #context: ExchangeContext;
  readonly #chains: ChainStore;
  readonly #chain: Chain | undefined;
  #isStored: boolean;
  #loaded: Loaded | undefined;
  #recorder: ThreadRecorder | undefined;
  readonly #prompt: PromptSizes | undefined;

  static async load(
    sent: JsonObject,
    route: Route,
    context: ExchangeContext,
    chains: ChainStore,
  ): Promise<RequestState> {
    const { guard, models, baseUrl, upstream } = context;
    const chain = chainOf(sent);
    const model = asText(sent.model);
    const lessonStore = new LessonStore(chains.records, baseUrl ?? upstream, model);
    const learned = modeOf(guard, "learn") === "fix" ? lessonStore.load() : [];
    const continued = chain && (await chains.load(chain));
    const thread = await findThread(sent, continued, context, chains.records);
    const switches = model === undefined ? undefined : await models?.switchesFor(model);
    // A prewarm completes too, but is not the retry that the client is about to make.
    const makesCalls =
      route.kind === "create" && sent.generate !== false && modeOf(guard, "dedupe") !== "off";
    const delivered =
      thread && makesCalls ? await DeliveredCalls.load(chains.records, thread.id) : undefined;
    const loaded = {
      delivered,
      sent,
      continued,
      thread,
      switches,
      lessonStore,
      lessons: await learned,
    };
    return new RequestState(loaded, route, context, chains);
  }

  private constructor(loaded: Loaded, route: Route, context: ExchangeContext, chains: ChainStore) {
    const { sent, continued, thread, switches, lessons } = loaded;
    // The endpoint that counts tokens refuses a cache key, so there none is ever added.
    const takesKey = route.kind === "create" || sent.prompt_cache_key !== undefined;
    const model = modeOf(context.guard, "cut-prompt") === "off" ? undefined : asText(sent.model);
    const prompt =
      context.models && model
        ? new PromptSizes(context.models, model, thread?.id, chains.records)
        : undefined;
    this.#prompt = prompt;
    this.options = {
      promptLimits: prompt && limitsOf(prompt),
      carry: continued?.carry,
      cacheKey: takesKey ? thread?.inheritedKey : undefined,
      repairs: repairsOf(thread?.record, sent.model),
      lessons,
      delivered: loaded.delivered?.earlier,
      switches: switches && [switches],
    };
    this.mayBeChat = route.kind === "create";
    this.delivered = loaded.delivered;
    this.lessons = lessons;
    this.#lessonStore = loaded.lessonStore;
    this.isResumable = sent.background === true;
    this.threadHash = thread?.hash;
    this.#context = context;
    this.#chains = chains;
    this.#chain = chainOf(sent);
    this.#isStored = sent.store !== false || this.isResumable;
    this.#loaded = loaded;
  }

  async afterRefusal(refusal: Refusal): Promise<ExchangeOptions> {
    const { carry } = this.options;
    // A carry from the store may be older than a save that failed. A connection's own cannot be.
    const chain = !carry || this.#isStored ? this.#chain : undefined;
    const sent = this.#loaded?.sent;
    const found = chain && sent && (await recoverCarry(sent, chain, carry, refusal, this.#context));
    // What was recovered for one resend must hold for the next.
    if (found) this.options = { ...this.options, carry: found };
    return this.options;
  }

  /** The backend took the request. Hashing it waits until the first events are on their way. */
  async accept(exchange: Exchange<JsonObject>): Promise<void> {
    if (!this.#loaded) return;
    this.#loaded.accepted = exchange;
    if (exchange.chatRequest) this.#isStored = false;
    this.#tried = exchange.lessons.slice(this.lessons.length);
    if (this.#loaded.thread) setTimeout(() => this.#recordThread(), 0);
    else this.#recordThread();
    await this.#prompt?.load(wordsInPrompt(exchange.request));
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
    await this.#chains.save(id, record, { isStored: this.#isStored, continued: this.#chain });
  }

  async save(
    reply: Reply,
    onFinding: (finding: Finding) => void,
    found: readonly Finding[],
  ): Promise<TurnRecord["usage"]> {
    this.#recordThread();
    const response = asObject(reply.response) ?? {};
    const tokens = tokensIn(response);
    const finding = this.#recorder?.takeCacheBreak(tokens);
    if (finding) onFinding(finding);
    await Promise.all([
      tokens && response.status !== "failed" && this.#prompt?.save(tokens.inputTokens),
      this.saveChain(reply, found),
      this.#recorder?.save(response),
      response.status !== "failed" && this.#saveLessons(onFinding),
    ]);
    return tokens && { ...tokens, isCacheBreak: finding !== undefined };
  }

  async #saveLessons(onFinding: (finding: Finding) => void): Promise<void> {
    const tried = this.#tried;
    if (tried.length === 0) return;
    this.#tried = [];
    this.lessons = [...this.lessons, ...tried];
    for (const finding of await this.#lessonStore.add(tried)) onFinding(finding);
  }

  get #isContinuable(): boolean {
    return this.#isStored || this.#chains.isConnection || this.#chain?.kind === "conversation";
  }

  /** It may run on a timer, and the turn must go on whatever a record holds. */
  #recordThread(): void {
    try {
      this.#startRecorder();
    } catch (error) {
      notify(this.#context.onStoreError, error);
    }
  }

  #startRecorder(): void {
    const { sent, continued, thread, accepted } = this.#loaded ?? {};
    this.#loaded = undefined;
    if (!accepted) return;
    const { records } = this.#chains;
    if (!thread) return;
    const request = { ...sent, prompt_cache_key: accepted.request.prompt_cache_key };
    const turn = { request, thread, continued, repairs: accepted.repairs };
    this.#recorder = new ThreadRecorder(turn, this.#isContinuable, records);
  }
}

/** Outside the class, so that the closure does not keep the request alive. */
const limitsOf = (prompt: PromptSizes) => (): PromptSizes["limits"] => prompt.limits;

function tokensIn(
  response: JsonObject,
): Omit<TurnRecord["usage"] & {}, "isCacheBreak"> | undefined {
  const { input_tokens, input_tokens_details, output_tokens } = asObject(response.usage) ?? {};
  const inputTokens = asCount(input_tokens);
  if (inputTokens === undefined) return undefined;
  const cached = asCount(asObject(input_tokens_details)?.cached_tokens);
  const counts = {
    inputTokens,
    cachedTokens: cached ?? 0,
    outputTokens: asCount(output_tokens) ?? 0,
  };
  return cached === undefined ? { ...counts, isCacheUnknown: true } : counts;
}

const asCount = (value: unknown): number | undefined =>
  typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
