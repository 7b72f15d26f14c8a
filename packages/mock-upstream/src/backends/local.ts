import type { Item, Tool } from "@callward/fixtures";
import { isObject, objectsIn, tryParse } from "../body.js";
import { Refusal } from "../refusal.js";
import type { Backend, Check } from "./backend.js";
import { requireObjectRoot } from "./fields.js";
import { mapItems, without } from "./garble.js";
import { openai } from "./hosted.js";
import { declarations, firstExoticItem, hasPart } from "./inspect.js";

const llamaLimits: Check = ({ body, input }) => {
  if (body.previous_response_id) {
    throw new Refusal("llama.cpp does not support 'previous_response_id'.");
  }
  if (firstExoticItem(input) || input.some(({ type, role }) => role === "assistant" && !type)) {
    throw new Refusal("Cannot determine type of 'item'");
  }
  for (const { content } of input.filter(({ type }) => type === "reasoning")) {
    if (!Array.isArray(content)) throw new Refusal("item['content'] is not an array");
    if (content.length === 0) throw new Refusal("item['content'] is empty");
  }
  if (hasPart(input, "input_file")) throw new Refusal("'input_file' is not supported.");
};

/** llama.cpp: skips all tools but functions without a word, and streams sparse events. */
export const llamaCpp: Backend = {
  checks: [llamaLimits],
  ignoresChains: true,
  offer: (tool) => (tool.type === "function" ? [{ strict: true, ...tool }] : []),
  garbleEvent(event) {
    const sparse = mapItems(without(event, "output_index"), (item) =>
      item.type === "function_call" ? without(item, "id") : item,
    );
    return sparse.response
      ? { ...sparse, response: without(sparse.response, "created_at", "model") }
      : sparse;
  },
};

const lmStudioLimits: Check = ({ body }) => {
  const index = objectsIn(body.tools).findIndex(({ type }) => type === "namespace");
  if (index >= 0) {
    throw new Refusal("Invalid", { code: "invalid_string", param: `tools.${index}.type` });
  }
};

/** LM Studio. No report shows it taking a custom tool, so the model is offered none. */
export const lmStudio: Backend = {
  checks: [lmStudioLimits],
  offer: (tool) => (tool.type === "custom" ? [] : [tool]),
};

type Join = (group: string, member: string) => string;

function flattenTool(tool: Tool, join: Join): Tool[] {
  if (tool.type !== "namespace") return [tool];
  return (tool.tools ?? []).map((member) => ({
    ...member,
    name: join(tool.name ?? "", member.name ?? ""),
  }));
}

function flattenCall(item: Item, join: Join): Item {
  const { namespace, name } = item;
  return namespace && name ? { ...without(item, "namespace"), name: join(namespace, name) } : item;
}

const ollamaLimits: Check = ({ input }) => {
  for (const { type, call_id, arguments: args } of input) {
    if (/^(additional_tools|custom_tool_call)/.test(type)) {
      throw new Refusal(`unknown input item type: "${type}"`);
    }
    if (type === "function_call" && args && !isObject(tryParse(args))) {
      throw new Refusal("failed to parse function call arguments: invalid JSON");
    }
    if (type === "function_call_output" && !call_id) {
      throw new Refusal("function output call_id must not be empty");
    }
  }
};

const withDot: Join = (group, member) => `${group}${member.startsWith("_") ? "" : "."}${member}`;

/** Ollama: flattens namespaces and does not restore them, and forgets every earlier response. */
export const ollama: Backend = {
  checks: [ollamaLimits],
  ignoresChains: true,
  offer: (tool) => flattenTool(tool, withDot),
  garbleItem: (item) => flattenCall(item, withDot),
};

const withUnderscores: Join = (group, member) => `${group}__${member}`;

/** vLLM: flattens namespaces, never finishes a message, and changes call ids at the end. */
export const vllm: Backend = {
  checks: [],
  offer: (tool) => flattenTool(tool, withUnderscores).filter(({ type }) => type !== "custom"),
  garbleItem: (item) => flattenCall(item, withUnderscores),
  garbleEvent(event) {
    if (/\.(output_text|content_part)\.done$/.test(event.type)) return undefined;
    if (event.type === "response.output_item.done" && event.item?.type === "message") {
      return undefined;
    }
    if (!event.response) return event;
    return mapItems(event, (item) =>
      item.call_id ? { ...item, call_id: `${item.call_id}_final` } : item,
    );
  },
};

const flatFunctionsOnly: Check = (request) => {
  const { body, input } = request;
  const item = firstExoticItem(input);
  if (item) throw new Refusal(`Unsupported input item type '${item.type}'.`, { param: "input" });
  if (input.some((each) => each.namespace)) {
    throw new Refusal("Unknown parameter: 'namespace'.", { param: "input" });
  }
  const names = new Set<string | undefined>();
  for (const { tool, path } of declarations(request)) {
    if (tool.type !== "function") {
      throw new Refusal(`Unsupported tool type '${tool.type}'.`, { param: `${path}.type` });
    }
    if ("defer_loading" in tool) throw new Refusal(`Unknown parameter: '${path}.defer_loading'.`);
    if (names.has(tool.name)) {
      throw new Refusal(`Two tools are named '${tool.name}'.`, { param: `${path}.name` });
    }
    names.add(tool.name);
    requireObjectRoot(tool, path);
  }
  const choice = body.tool_choice;
  if (!isObject(choice)) return;
  const chosen = choice.type === "allowed_tools" ? objectsIn(choice.tools) : [choice];
  for (const { type, name, namespace } of chosen) {
    if (type === "function" && !namespace && names.has(String(name))) continue;
    throw new Refusal("The tool_choice is not a declared function.", { param: "tool_choice" });
  }
};

/** No real backend, but the strictest that could be: flat function tools over HTTP. */
export const functionsOnly: Backend = { checks: [flatFunctionsOnly, ...openai.checks] };
