import type { Switches } from "@callward/core";
import { asList, asObject, asText } from "@callward/core/internal";
import type { ModelFacts } from "@callward/exchange";
import type { Upstream } from "../transport/upstream.js";
import { cached } from "./answers.js";
import { ask } from "./ask.js";
import { asContextSize } from "./context-size.js";

/** Ollama ignores case, and no tag means `latest`. A colon before a slash is a registry's port. */
const fullName = (model: string): string =>
  (model.includes(":", model.lastIndexOf("/") + 1) ? model : `${model}:latest`).toLowerCase();

function switchesFrom(capabilities: readonly unknown[]): Switches {
  // Older versions list none.
  const lacks = (name: string): boolean => capabilities.length > 0 && !capabilities.includes(name);
  return {
    rules: lacks("vision") ? ["image-notes"] : [],
    dropFields: lacks("thinking") ? ["reasoning.effort"] : [],
  };
}

/** What Ollama says of each of its models. */
export function ollamaFacts(upstream: () => Upstream): ModelFacts {
  const version = cached(() => ask(upstream(), { path: "/api/version" }));
  const described = cached(async (model) => {
    // A POST may mean anything to another server, whatever the profile calls it.
    if (!model || !asText((await version(""))?.version)) return undefined;
    const shown = await ask(upstream(), { path: "/api/show", body: { model } });
    if (!shown) return undefined;
    const [, size] = /^num_ctx +(\d+)$/m.exec(asText(shown.parameters) ?? "") ?? [];
    return {
      switches: switchesFrom(asList(shown.capabilities)),
      size: asContextSize(Number(size)),
    };
  });
  const loadedSize = cached(async (model) => {
    const loaded = asList((await ask(upstream(), { path: "/api/ps" }))?.models).map(asObject);
    const own = loaded.find((each) => fullName(asText(each?.name) ?? "") === fullName(model));
    return asContextSize(own?.context_length);
  });
  return {
    switchesFor: async (model) => (await described(model))?.switches,
    // Until a model is loaded, its size is known only if its Modelfile sets one.
    contextSizeOf: async (model) => (await loadedSize(model)) ?? (await described(model))?.size,
  };
}
