import { setTimeout as sleep } from "node:timers/promises";
import type { RuleId, Switches } from "@callward/core";
import { asObject, asText, type JsonObject } from "@callward/core/internal";
import type { Upstream } from "../transport/upstream.js";
import { cached } from "./answers.js";
import { ask, type Question, replyTo } from "./ask.js";
import { asContextSize } from "./context-size.js";
import { LOAD_MS, type ServerFacts } from "./server-facts.js";

interface Facts {
  readonly switches: Switches | undefined;
  readonly contextSize: number | undefined;
  /** A router's own properties describe no model. */
  readonly isRouter: boolean;
}

const LOADING_POLL_MS = 250;

/** A template shows its demands in the errors that it raises; `chat_template_caps` omits them. */
const RULE_FOR_DEMAND = [
  [/roles must alternate/i, "alternate-roles"],
  [/call ids should be alphanumeric strings with length 9/i, "short-call-ids"],
] as const;

function switchesIn(props: JsonObject): Switches | undefined {
  const template = asText(props.chat_template) ?? "";
  const rules: RuleId[] = RULE_FOR_DEMAND.flatMap(([demand, rule]) =>
    demand.test(template) ? rule : [],
  );
  if (asObject(props.modalities)?.vision === false) rules.push("image-notes");
  return rules.length > 0 ? { rules } : undefined;
}

const propsOf = (model: string, autoload?: "false"): Question => ({
  path: `/props?${new URLSearchParams({ model, ...(autoload && { autoload }) }).toString()}`,
});

function factsIn(props: JsonObject | undefined): Facts | undefined {
  if (!props) return undefined;
  const size = asObject(props.default_generation_settings)?.n_ctx;
  return {
    switches: switchesIn(props),
    contextSize: asContextSize(size),
    isRouter: props.role === "router" || size === 0,
  };
}

/** What llama-server says of its one model, which answers to any name, or as a router of each. */
export function llamaCppFacts(upstream: () => Upstream): ServerFacts {
  const own = cached(async () => factsIn(await ask(upstream(), { path: "/props" })));
  const routed = cached(async (model) => factsIn(await ask(upstream(), propsOf(model, "false"))));
  async function factsOf(model: string): Promise<Facts | undefined> {
    const facts = await own("");
    return facts?.isRouter && model ? routed(model) : facts;
  }
  return {
    switchesFor: async (model) => (await factsOf(model))?.switches,
    contextSizeOf: async (model) => (await factsOf(model))?.contextSize,
    async load(model) {
      const isRouter = (await own(""))?.isRouter;
      if (isRouter && !model) return;
      // A router loads the model that it is asked about, unless its owner has turned that off.
      const question = isRouter ? propsOf(model) : ({ path: "/props" } as const);
      const deadline = Date.now() + LOAD_MS;
      const isLoading = async (): Promise<boolean> =>
        (await replyTo(upstream(), question, isRouter ? LOAD_MS : undefined))?.status === 503;
      while ((await isLoading()) && Date.now() < deadline) await sleep(LOADING_POLL_MS);
    },
  };
}
