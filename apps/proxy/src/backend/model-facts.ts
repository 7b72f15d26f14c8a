import type { Upstream } from "../transport/upstream.js";
import { listedFacts } from "./listed-models.js";
import { LITELLM } from "./litellm.js";
import { llamaCppFacts } from "./llama-cpp.js";
import { ollamaFacts } from "./ollama.js";
import type { ServerKind } from "./recognize.js";
import type { ServerFacts } from "./server-facts.js";

/** For each kind of server, the way to ask it. Requests to one upstream may differ in profile. */
export type FactsByServer = Readonly<Record<ServerKind, ServerFacts>>;

/**
 * Nothing is asked until it is needed.
 *
 * @param upstream Gives the upstream under the settings in force, since the facts outlast a reload.
 */
export function modelFactsOf(upstream: () => Upstream): FactsByServer {
  const cards = listedFacts(upstream, {
    question: { path: "/v1/models" },
    name: (entry) => entry.id,
    size: (entry) => entry.max_model_len,
  });
  return {
    "llama.cpp": llamaCppFacts(upstream),
    ollama: ollamaFacts(upstream),
    // `max_context_length` is the size that the model was trained for.
    lmstudio: listedFacts(upstream, {
      question: { path: "/api/v0/models" },
      name: (entry) => entry.id,
      size: (entry) => entry.loaded_context_length,
    }),
    vllm: cards,
    sglang: cards,
    litellm: listedFacts(upstream, LITELLM),
  };
}
