import type { PromptLimits } from "@callward/core";
import type { ModelFacts } from "../context.js";
import type { Records } from "../state/records.js";

/** Gathers what `cut-prompt` needs: the model's context size, and the size of the thread's last prompt. */
export class PromptSizes {
  #limits: PromptLimits | undefined;
  readonly limits = (): PromptLimits | undefined => this.#limits;
  readonly #models: ModelFacts;
  readonly #model: string;
  readonly #records: Records;
  readonly #id: string | undefined;
  #words = 0;

  constructor(models: ModelFacts, model: string, threadId: string | undefined, records: Records) {
    this.#models = models;
    this.#model = model;
    this.#records = records;
    this.#id = threadId && `${threadId} ${model}`;
  }

  /** Call once the answer has begun: Ollama knows a model's context only when it has loaded it. */
  async load(words: number): Promise<void> {
    this.#words = words;
    const [contextSize, last] = await Promise.all([
      this.#models.contextSizeOf(this.#model),
      this.#id ? this.#records.load("prompt", this.#id) : undefined,
    ]);
    this.#limits = contextSize ? { contextSize, last } : undefined;
  }

  /** Call for a prompt that the model read whole. */
  async save(tokens: number): Promise<void> {
    if (this.#id) await this.#records.save("prompt", this.#id, { words: this.#words, tokens });
  }
}
