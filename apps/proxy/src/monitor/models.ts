import type { Switches } from "@callward/core";
import type { ModelFacts } from "@callward/exchange";
import { LRUCache } from "lru-cache";
import { type Probe, probesFor } from "../backend/probes.js";

/** Clients choose the model's name. */
const MAX_MODELS = 8;
const MAX_NAME = 128;

/** What the server and probes have told of a model that turns have asked for. */
export interface KnownModel {
  readonly upstream: string;
  readonly model: string;
  switches?: Switches | undefined;
  probes?: readonly Probe[];
  contextSize?: number | undefined;
}

interface Entry extends KnownModel {
  /** Set if a turn has come since the context size was asked for. */
  askAgain?: ModelFacts | undefined;
}

/** The models of the latest turns. */
export class ModelList {
  readonly #entries = new LRUCache<string, Entry>({ max: MAX_MODELS });

  /** Newest first. The page never waits for a server, so a size that is asked for shows next time. */
  read(): KnownModel[] {
    const entries = [...this.#entries.values()] as Entry[];
    for (const entry of entries) {
      void entry.askAgain?.contextSizeOf(entry.model).then((size) => (entry.contextSize = size));
      entry.askAgain = undefined;
    }
    return entries;
  }

  /** Gives the same facts, and notes what a turn is told. */
  watch(upstream: string, facts: ModelFacts, probes: readonly Probe[]): ModelFacts {
    return {
      contextSizeOf: (model) => facts.contextSizeOf(model),
      switchesFor: async (model) => {
        const switches = await facts.switchesFor(model);
        if (model.length > MAX_NAME) return switches;
        const key = `${upstream} ${model}`;
        const entry = this.#entries.get(key) ?? { upstream, model };
        const news = { switches, probes: probesFor(model, probes), askAgain: facts };
        this.#entries.set(key, Object.assign(entry, news));
        return switches;
      },
    };
  }
}
