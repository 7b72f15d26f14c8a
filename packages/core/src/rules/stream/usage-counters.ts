import { patch } from "../../json/lossless.js";
import { isObject, type JsonObject } from "../../json/values.js";
import type { StreamRule } from "../reply-rule.js";

export const usageCounters: StreamRule = {
  id: "usage-counters",
  summary: "Add the counters that Codex requires in `usage`.",
  isRoutine: true,
  problem: "`usage` lacks a counter that Codex requires",
  remedy: "it was added",
  waitsForFault: true,
  breaksAtEnd: (response) => withCounters(response) !== response,
  response: withCounters,
};

function withCounters(response: JsonObject): JsonObject {
  const { usage } = response;
  if (!isObject(usage)) return response;
  const input = usage.input_tokens ?? 0;
  const output = usage.output_tokens ?? 0;
  const complete = patch(usage, {
    input_tokens: input,
    output_tokens: output,
    total_tokens: usage.total_tokens ?? countOf(input) + countOf(output),
    input_tokens_details: withCounter(usage.input_tokens_details, "cached_tokens"),
    output_tokens_details: withCounter(usage.output_tokens_details, "reasoning_tokens"),
  });
  return patch(response, { usage: complete });
}

const countOf = (value: unknown): number => (typeof value === "number" ? value : 0);

/** Codex does without a details object, but not without the counter in one that is there. */
const withCounter = (details: unknown, counter: string): unknown =>
  isObject(details) ? patch(details, { [counter]: details[counter] ?? 0 }) : details;
