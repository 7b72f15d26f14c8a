import { AGENT_TOOLS, AGENTS } from "../agents/registry.js";
import { parseJson } from "../json/lossless.js";
import { asObject, asText, type JsonObject } from "../json/values.js";
import { payloadText } from "../protocol/calls.js";
import { labelOf } from "../protocol/identity.js";
import type { Catalog } from "../tools/catalog.js";
import { toolOf } from "./operation.js";

/** What a call gives to a shell, with a line for each command of a list. */
export function commandOf(call: JsonObject, catalog: Catalog): string | undefined {
  const text = payloadText(call);
  const input = call.type === "custom_tool_call" ? { input: text } : asObject(parseJson(text));
  const name = labelOf(toolOf(call, catalog));
  const [wrapped] = AGENTS.flatMap((agent) => agent.wrappedCall?.(name, input ?? {}) ?? []);
  return wrapped ? commandIn(wrapped.name, wrapped.input) : commandIn(name, input);
}

function commandIn(name: unknown, given: unknown): string | undefined {
  const input = asObject(typeof given === "string" ? parseJson(given) : given) ?? {};
  // Agents share names, and a call that fits two of them may be run as either.
  const readings = AGENT_TOOLS.filter(({ names }) => names.includes(String(name))).map(({ runs }) =>
    [runs?.(input)].flat().filter(asText).join("\n"),
  );
  return asText([...new Set(readings)].filter(Boolean).join("\n"));
}
