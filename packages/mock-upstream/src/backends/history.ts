import type { Item } from "@callward/fixtures";
import { Refusal } from "../refusal.js";
import type { Check } from "./backend.js";

// Clients and proxies match on these texts, since OpenAI gives such faults no code.
const broken = (message: string): Refusal => new Refusal(message, { param: "input" });

const PAIRS = [
  { call: "function_call", output: "function_call_output", label: "function call" },
  { call: "custom_tool_call", output: "custom_tool_call_output", label: "custom tool call" },
  { call: "tool_search_call", output: "tool_search_output", label: "tool search call" },
  { call: "shell_call", output: "shell_call_output", label: "shell call" },
  { call: "apply_patch_call", output: "apply_patch_call_output", label: "apply patch call" },
  { call: "computer_call", output: "computer_call_output", label: "computer call" },
];

const callsAreAnswered: Check = ({ context }) => {
  const idsOf = (type: string): Set<string> =>
    new Set(
      context.flatMap((item) =>
        item.type === type && item.execution !== "server" ? (item.call_id ?? []) : [],
      ),
    );
  for (const { call, output, label } of PAIRS) {
    const calls = idsOf(call);
    const outputs = idsOf(output);
    for (const id of outputs) {
      if (!calls.has(id)) {
        throw broken(`No tool call found for ${label} output with call_id ${id}.`);
      }
    }
    for (const id of calls) {
      if (!outputs.has(id)) throw broken(`No tool output found for ${label} ${id}.`);
    }
  }
};

const idsAreUnique: Check = ({ context, input }) => {
  // What the backend itself issued is never held against the client.
  const seen = new Set(context.slice(0, context.length - input.length).map(({ id }) => id));
  for (const { id } of input) {
    if (id && seen.has(id)) {
      throw broken(
        `Duplicate item found with id ${id}. Remove duplicate items from your input and try again.`,
      );
    }
    seen.add(id);
  }
};

const isFromModel = (item: Item | undefined): boolean =>
  item !== undefined && (item.role === "assistant" || /^reasoning$|_call$/.test(item.type));

const reasoningIsAttached: Check = ({ context, input }, memory) => {
  const present = new Set(context.map(({ id }) => id));
  for (const [index, { id, type }] of input.entries()) {
    if (!id) continue;
    if (type === "reasoning" && !isFromModel(input[index + 1])) {
      throw broken(
        `Item '${id}' of type 'reasoning' was provided without its required following item.`,
      );
    }
    const needed = memory.reasoningBefore(id);
    if (needed && !present.has(needed)) {
      throw broken(
        `Item '${id}' of type '${type}' was provided without its required 'reasoning' item: '${needed}'.`,
      );
    }
  }
};

/** What OpenAI demands of a history. */
export const historyChecks: readonly Check[] = [
  idsAreUnique,
  callsAreAnswered,
  reasoningIsAttached,
];
