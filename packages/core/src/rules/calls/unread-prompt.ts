// Some servers skip the roles, items or tools that they do not know, and say nothing.
import { asObject, isObject, type JsonObject } from "../../json/values.js";
import { leastTokens } from "../../protocol/prompt-size.js";
import type { ItemRule } from "../reply-rule.js";

/** A tokenizer may join common words, as in "don't". */
const LEAST_SHARE = 0.8;
/** A smaller gap may come from how the server counts. */
const LEAST_GAP = 200;

export const unreadPrompt: ItemRule<number> = {
  id: "unread-prompt",
  summary: "Report a response whose `input_tokens` is far below what the request held.",
  onlyReports: true,
  readRequest: ({ outgoing }) => (isReadWhole(outgoing) ? Math.floor(leastTokens(outgoing)) : 0),
  start: (_, least = 0) => ({
    conclude(_output, { usage }) {
      const tokens = tokensRead(asObject(usage) ?? {});
      if (!tokens || tokens >= least * LEAST_SHARE || least - tokens < LEAST_GAP) return undefined;
      return {
        problem: `The server counted ${tokens} input tokens for a request of at least ${least}, so the model probably never saw some of its instructions, messages or tools. Run \`callward doctor\` to find out which, and the cure`,
      };
    },
  }),
};

/** False if the server may leave a part out, or holds the rest of the prompt itself. */
const isReadWhole = (request: JsonObject): boolean =>
  Boolean(request.input) &&
  request.truncation !== "auto" &&
  request.generate !== false &&
  !(request.previous_response_id ?? request.conversation ?? request.context_management);

/** The most that `usage` can mean, since some servers count cached tokens apart. 0 if it has no count. */
function tokensRead(usage: JsonObject): number {
  const input = countOf(usage.input_tokens);
  const cached = [usage, ...Object.values(usage).filter(isObject)]
    .flatMap((counters) => Object.entries(counters))
    .reduce((sum, [name, count]) => sum + (name.includes("cache") ? countOf(count) : 0), 0);
  return (
    input && Math.max(input + cached, countOf(usage.total_tokens) - countOf(usage.output_tokens))
  );
}

const countOf = (value: unknown): number => (typeof value === "number" && value > 0 ? value : 0);
