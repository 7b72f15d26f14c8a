import type { RuleId, Switches } from "@callward/core";
import { asObject, asText, type JsonObject } from "@callward/core/internal";
import type { ModelFacts } from "@callward/exchange";
import type { Upstream } from "../transport/upstream.js";
import { cached } from "./answers.js";
import { ask } from "./ask.js";
import { asContextSize } from "./context-size.js";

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

/** What llama-server says of its one model, which answers to any name. */
export function llamaCppFacts(upstream: () => Upstream): ModelFacts {
  const facts = cached(async () => {
    const props = await ask(upstream(), { path: "/props" });
    if (!props) return undefined;
    const contextSize = asContextSize(asObject(props.default_generation_settings)?.n_ctx);
    return { switches: switchesIn(props), contextSize };
  });
  return {
    switchesFor: async () => (await facts(""))?.switches,
    contextSizeOf: async () => (await facts(""))?.contextSize,
  };
}
