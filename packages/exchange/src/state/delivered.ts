import { asList, asObject, digest, type JsonObject, textIn } from "@callward/core/internal";
import type { Thread } from "../threads/find-thread.js";
import type { Records, Stored } from "./records.js";

type Cut = Stored<"delivered">["cuts"][number];

/** The latest are kept. No response that a client retries has delivered more. */
const MAX_CALLS = 256;
const MAX_CUTS = 8;
/** A thread that was compacted after a cut has no retry that could be told as one. */
const MAX_WAIT_MS = 60 * 60 * 1000;

/** The side effects that a thread's client has got from responses that it did not see complete. */
export class DeliveredCalls {
  readonly earlier: readonly string[];
  readonly #records: Records;
  readonly #threadId: string;
  readonly #cuts: readonly Cut[];
  /** Those that this request is no retry of. A request for a title, say, must leave them. */
  readonly #others: readonly Cut[];
  readonly #after: string;
  /** How many of this response's are in the store. */
  #saved = 0;

  static async load(
    records: Records,
    thread: Thread,
    request: JsonObject,
    isChained: boolean,
  ): Promise<DeliveredCalls> {
    const { cuts = [] } = (await records.load("delivered", thread.id)) ?? {};
    const input = typeof request.input === "string" ? [request.input] : asList(request.input);
    const items = new Set(cuts.length > 0 ? input.map(markOf) : []);
    const isRetried = ({ after, time }: Cut): boolean =>
      isChained || after === undefined || items.has(after) || Date.now() - time > MAX_WAIT_MS;
    const hasTools =
      asList(request.tools).length > 0 || input.some((item) => asObject(item)?.tools);
    const others =
      thread.metadata.isTurn && (hasTools || isChained)
        ? cuts.filter((cut) => !isRetried(cut))
        : cuts;
    return new DeliveredCalls(records, thread.id, { cuts, others, after: markOf(input.at(-1)) });
  }

  private constructor(
    records: Records,
    threadId: string,
    { cuts, others, after }: { cuts: readonly Cut[]; others: readonly Cut[]; after: string },
  ) {
    this.#records = records;
    this.#threadId = threadId;
    this.#cuts = cuts;
    this.#others = others;
    this.#after = after;
    this.earlier = cuts.flatMap(({ keys }) => keys);
  }

  /** Gives `undefined` if the store has them all. */
  add(delivered: readonly string[]): Promise<void> | undefined {
    if (delivered.length === this.#saved) return undefined;
    this.#saved = delivered.length;
    const cut = { keys: delivered.slice(-MAX_CALLS), after: this.#after, time: Date.now() };
    return this.#save([...this.#cuts, cut].slice(-MAX_CUTS));
  }

  /** Some backends number their calls from zero in every turn, so nothing may outlive its retry. */
  async clear(): Promise<void> {
    if (this.#saved > 0 || this.#others.length < this.#cuts.length) await this.#save(this.#others);
  }

  #save(cuts: readonly Cut[]): Promise<void> {
    return this.#records.save("delivered", this.#threadId, { version: 2, cuts: [...cuts] });
  }
}

/** A client may write an item anew, so only what it says counts. */
function markOf(item: unknown): string {
  const { content, output, call_id } = asObject(item) ?? { content: item };
  return digest([textIn(content ?? output), call_id]);
}
