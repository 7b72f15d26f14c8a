import {
  type Chain,
  chainOf,
  type Exchange,
  type Finding,
  type Guard,
  printJson,
  type Reply,
} from "@callward/core";
import { claimsOf, type ThreadClaims } from "./codex-metadata.js";
import type { ExchangeContext } from "./context.js";
import { type Family, findFamily } from "./family.js";
import { asFields, asText, type Fields } from "./json.js";
import type { Links } from "./links.js";
import { recoverCarry } from "./recovery.js";
import type { Link, State } from "./state.js";
import { ThreadWatch } from "./thread-watch.js";

/** A reply, and what must happen before the client learns that it is over. */
export interface Watched {
  readonly reply: Reply;
  /** Saves what the next request needs, and reports the response. */
  settle(): Promise<void>;
  /** Set if the client may resume this stream on another connection while this one seems alive. */
  readonly saveProgress: (() => Promise<void>) | undefined;
}

/** All that is needed only until the backend has accepted the request. */
interface Attempt {
  readonly sent: Fields;
  readonly cacheKey: string | undefined;
  readonly link: Link | undefined;
  readonly claims: ThreadClaims;
  readonly family: Family | undefined;
  exchange: Exchange<Fields>;
  isResent: boolean;
}

/** One request on any transport, from the state that it needs to the state that it leaves. */
export class Turn implements Watched {
  reply: Reply;
  readonly saveProgress: (() => Promise<void>) | undefined;
  readonly #context: ExchangeContext;
  readonly #state: State;
  readonly #links: Links;
  readonly #chain: Chain | undefined;
  readonly #isStored: boolean;
  #attempt: Attempt | undefined;
  #watch: ThreadWatch | undefined;

  static async begin(
    sent: Fields,
    context: ExchangeContext,
    state: State,
    links: Links,
    kind: "create" | "input" = "create",
  ): Promise<Turn> {
    const chain = chainOf(sent);
    const link = chain && (await links.load(chain));
    const claims = claimsOf(sent, context.header);
    const family = await findFamily(sent, claims, link, state);
    // The endpoint that counts tokens refuses a cache key, so there none is ever added.
    const takesKey = kind === "create" || sent.prompt_cache_key !== undefined;
    const cacheKey = takesKey ? family?.inheritedKey : undefined;
    const exchange = context.guard.open(sent, {
      carry: link?.carry,
      cacheKey,
      repairs: family?.own?.repairs,
      onFinding: context.onFinding,
    });
    const attempt = { sent, cacheKey, link, claims, family, exchange, isResent: false };
    return new Turn(context, state, links, attempt);
  }

  private constructor(context: ExchangeContext, state: State, links: Links, attempt: Attempt) {
    this.reply = attempt.exchange.reply;
    this.#context = context;
    this.#links = links;
    this.#attempt = attempt;
    this.#state = state;
    this.#chain = chainOf(attempt.sent);
    this.#isStored = attempt.sent.store !== false || attempt.sent.background === true;
    this.saveProgress = attempt.sent.background === true ? () => this.#saveLink() : undefined;
  }

  /** The request to send, or `undefined` if the original bytes will do. */
  editedRequest(): string | undefined {
    const attempt = this.#attempt;
    return attempt && attempt.exchange.request !== attempt.sent
      ? printJson(attempt.exchange.request)
      : undefined;
  }

  /** Mends a refused request, once. Gives the text to resend, if mending changed anything. */
  async repair(refusal: string): Promise<string | undefined> {
    const attempt = this.#attempt;
    if (!attempt || attempt.isResent) return undefined;
    attempt.isResent = true;
    const { guard, onFinding } = this.#context;
    const { sent, cacheKey, exchange: refused } = attempt;
    const carry = attempt.link?.carry;
    // A carry that did load may be from before a save that failed.
    const chain = !carry || this.#isStored ? this.#chain : undefined;
    const recovered = chain && (await recoverCarry(sent, chain, carry, refusal, this.#context));
    const known = { carry, cacheKey, repairs: refused.repairs };

    // The rules that the first try ran have had their say; only the new findings are news.
    const told = new Set<string>();
    guard.open(sent, { ...known, onFinding: (finding) => told.add(JSON.stringify(finding)) });
    const tell = (finding: Finding): void => {
      if (!told.delete(JSON.stringify(finding))) onFinding?.(finding);
    };
    const exchange = guard.open(sent, {
      ...known,
      ...(recovered && { carry: recovered }),
      refusal,
      onFinding: tell,
    });
    told.clear();

    const text = printJson(exchange.request);
    if (text === printJson(refused.request)) return undefined;
    attempt.exchange = exchange;
    this.reply = exchange.reply;
    return text;
  }

  /** The backend took the request. The thread is recorded once the first bytes are on their way. */
  accept(): void {
    if (this.#attempt?.family) setTimeout(() => this.#release(), 0);
    else this.#release();
  }

  async settle(): Promise<void> {
    const response = asFields(this.reply.response);
    if (!response) return;
    this.#release();
    this.#report(response);
    await Promise.all([this.#saveLink(), this.#watch?.recordSpawns(response), this.#watch?.saved]);
  }

  async #saveLink(): Promise<void> {
    const response = asFields(this.reply.response);
    const id = asText(response?.id);
    if (!response || !id || !this.#isContinuable) return;
    const link = { carry: this.reply.carry(), thread: this.#watch?.linkAfter(response) };
    await this.#links.save(id, link, this.#isStored, this.#chain);
  }

  get #isContinuable(): boolean {
    return this.#links.keeps(this.#isStored) || this.#chain?.kind === "conversation";
  }

  /** Lets go of the request, and leaves only its fingerprint. */
  #release(): void {
    const attempt = this.#attempt;
    this.#attempt = undefined;
    if (!attempt?.family) return;
    const { sent, claims, family, link, exchange } = attempt;
    const request = { ...sent, prompt_cache_key: exchange.request.prompt_cache_key };
    const sighting = { request, claims, family, link, repairs: exchange.repairs };
    this.#watch = new ThreadWatch({ ...sighting, isContinuable: this.#isContinuable }, this.#state);
  }

  #report(response: Fields): void {
    const { guard, onFinding, onUsage } = this.#context;
    const { input_tokens: inputTokens, input_tokens_details } = asFields(response.usage) ?? {};
    const { cached_tokens } = asFields(input_tokens_details) ?? {};
    const usage = isCount(inputTokens)
      ? { inputTokens, cachedTokens: isCount(cached_tokens) ? cached_tokens : 0 }
      : undefined;
    const found = this.#watch?.takeFinding(usage);
    const finding = found && isOn(guard, found.rule) ? found : undefined;
    try {
      if (usage) onUsage?.({ ...usage, isCacheBreak: finding !== undefined });
      if (finding) onFinding?.(finding);
    } catch {
      // A faulty listener must not break the turn.
    }
  }
}

const isCount = (value: unknown): value is number =>
  Number.isSafeInteger(value) && Number(value) >= 0;

const isOn = (guard: Guard, rule: string): boolean =>
  guard.rules().some(({ id, mode }) => id === rule && mode !== "off");
