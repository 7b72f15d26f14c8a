import type { Carry, Finding, Reply } from "@callward/core";
import { asObject, asText } from "@callward/core/internal";
import { keyOf, keysOf, MAX_KEYS } from "./finding-keys.js";
import type { ChainRecord, Records } from "./records.js";
import type { TurnState } from "./request-state.js";

/** The state of a later read of a response, which may be the first sight of a background call. */
export class ReadState implements TurnState {
  readonly isResumable = true;
  readonly #id: string;
  readonly #records: Records;
  readonly #chain: ChainRecord | undefined;
  /** The earlier findings that this read has not met again. */
  readonly #reported: string[];

  static async load(id: string, records: Records): Promise<ReadState> {
    return new ReadState(id, records, await records.load("response", id));
  }

  private constructor(id: string, records: Records, chain: ChainRecord | undefined) {
    this.#id = id;
    this.#records = records;
    this.#chain = chain;
    this.#reported = [...(chain?.findings ?? [])];
  }

  get carry(): Carry | undefined {
    return this.#chain?.carry;
  }

  wasReported(finding: Finding): boolean {
    const at = this.#reported.indexOf(keyOf(finding));
    return at >= 0 && this.#reported.splice(at, 1).length > 0;
  }

  async saveChain(reply: Reply, found: readonly Finding[] = []): Promise<void> {
    const findings = [...(this.#chain?.findings ?? []), ...keysOf(found)].slice(-MAX_KEYS);
    const chain = { ...this.#chain, carry: reply.carry(), findings };
    await this.#records.save("response", this.#id, chain);
    const conversation = asText(asObject(asObject(reply.response)?.conversation)?.id);
    if (!conversation) return;
    // Reading an old response must not bring back stand-ins that the conversation already has.
    const last = await this.#records.load("conversation", conversation);
    if (last?.carry.responseId !== this.#id) return;
    await this.#records.save("conversation", conversation, chain);
  }

  /** Gives no token counts: the turn that made the response has them. */
  async save(reply: Reply, found: readonly Finding[]): Promise<undefined> {
    await this.saveChain(reply, found);
  }
}
