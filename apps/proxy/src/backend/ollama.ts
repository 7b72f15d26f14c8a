import type { Switches } from "@callward/core";
import { asList, asObject, asText, type JsonObject } from "@callward/core/internal";
import type { Upstream } from "../transport/upstream.js";
import { cached } from "./answers.js";
import { ask, replyTo } from "./ask.js";
import { asContextSize } from "./context-size.js";
import { LOAD_MS, type ServerFacts } from "./server-facts.js";

/** The first version that runs `web_search`. An older one shows it to the model as a tool with no name. */
const SEARCHES_SINCE = "0.32.11";

/** Ollama ignores case, and no tag means `latest`. A colon before a slash is a registry's port. */
const fullName = (model: string): string =>
  (model.includes(":", model.lastIndexOf("/") + 1) ? model : `${model}:latest`).toLowerCase();

const canSearch = (version: string): boolean =>
  version.replace(/^v/, "").localeCompare(SEARCHES_SINCE, "en", { numeric: true }) >= 0;

function switchesFrom(capabilities: readonly unknown[]): Switches {
  // Older versions list none.
  const lacks = (name: string): boolean => capabilities.length > 0 && !capabilities.includes(name);
  return {
    rules: lacks("vision") ? ["image-notes"] : [],
    dropFields: lacks("thinking") ? ["reasoning.effort"] : [],
  };
}

function trainedSize({ model_info }: JsonObject): number | undefined {
  const entries = Object.entries(asObject(model_info) ?? {});
  return asContextSize(entries.find(([key]) => /^[^.]*\.context_length$/.test(key))?.[1]);
}

function ownSize({ parameters }: JsonObject): number | undefined {
  const [, size] = /^num_ctx +(\d+)$/m.exec(asText(parameters) ?? "") ?? [];
  return asContextSize(Number(size));
}

/** What Ollama says of each of its models. */
export function ollamaFacts(upstream: () => Upstream): ServerFacts {
  const version = cached(async () =>
    asText((await ask(upstream(), { path: "/api/version" }))?.version),
  );
  const described = cached(async (model) => {
    // A POST may mean anything to another server, whatever the profile calls it.
    if (!model || !(await version(""))) return undefined;
    const shown = await ask(upstream(), { path: "/api/show", body: { model } });
    if (!shown) return undefined;
    // A cloud model is never loaded here, and runs at its full size.
    const isCloud =
      Boolean(shown.remote_host) ||
      /:([^/]*-)?cloud$/i.test(model) ||
      upstream().base.hostname === "ollama.com";
    return {
      switches: switchesFrom(asList(shown.capabilities)),
      size: isCloud ? trainedSize(shown) : ownSize(shown),
      isCloud,
    };
  });
  const loadedSize = cached(async (model) => {
    const loaded = asList((await ask(upstream(), { path: "/api/ps" }))?.models).map(asObject);
    const own = loaded.find((each) => fullName(asText(each?.name) ?? "") === fullName(model));
    return asContextSize(own?.context_length);
  });
  return {
    async switchesFor(model) {
      const [known, running] = await Promise.all([described(model), version("")]);
      return { ...known?.switches, ...(!canSearch(running ?? "") && { dropTools: ["hosted"] }) };
    },
    // Until a model is loaded, its size is known only if its Modelfile sets one.
    contextSizeOf: async (model) => (await loadedSize(model)) ?? (await described(model))?.size,
    // Also one that is loaded: another client may have chosen a size, which a turn would undo.
    async load(model) {
      if ((await described(model))?.isCloud !== false) return;
      await replyTo(upstream(), { path: "/api/generate", body: { model } }, LOAD_MS);
    },
  };
}
