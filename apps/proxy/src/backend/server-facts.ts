import type { ModelFacts } from "@callward/exchange";

/** What a server says of its models. */
export interface ServerFacts extends ModelFacts {
  /**
   * Has the server load a model as a turn would, where only that shows its context size. It can take
   * minutes, so only a launcher calls it. Never rejects.
   */
  readonly load?: (model: string) => Promise<void>;
}

/** Ollama itself gives up on a load after this long without progress. */
export const LOAD_MS = 300_000;
