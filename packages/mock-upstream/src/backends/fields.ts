import type { Tool } from "@callward/fixtures";
import { Refusal } from "../refusal.js";
import type { Check } from "./backend.js";
import { declarations } from "./inspect.js";

const NAME = /^[a-zA-Z0-9_-]+$/;
const MAX_LENGTH = 64;

/** OpenAI's refusal of an absent field. */
export function missingParameter(param: string): Refusal {
  return new Refusal(`Missing required parameter: '${param}'.`, {
    param,
    code: "missing_required_parameter",
  });
}

/** Refuses a function whose parameters are not an object schema. */
export function requireObjectRoot({ name, parameters }: Tool, path: string): void {
  if (parameters?.type === "object") return;
  const type = typeof parameters?.type === "string" ? parameters.type : "None";
  throw new Refusal(
    `Invalid schema for function '${name}': schema must be a JSON Schema of 'type: "object"', got 'type: "${type}"'.`,
    { param: `${path}.parameters`, code: "invalid_function_parameters" },
  );
}

function requireString(value: unknown, param: string): string {
  if (value === undefined || value === null) throw missingParameter(param);
  if (typeof value === "string") return value;
  throw new Refusal(`Invalid type for '${param}': expected a string.`, {
    param,
    code: "invalid_type",
  });
}

function requireShort(value: string, param: string): void {
  if (value.length <= MAX_LENGTH) return;
  throw new Refusal(
    `Invalid '${param}': string too long. Expected a string with maximum length ${MAX_LENGTH}, but got a string with length ${value.length} instead.`,
    { param, code: "string_above_max_length" },
  );
}

function requireName(value: unknown, param: string): string {
  const name = requireString(value, param);
  if (NAME.test(name)) return name;
  throw new Refusal(`Invalid '${param}': string does not match pattern '${NAME.source}'.`, {
    param,
    code: "invalid_value",
  });
}

const toolsAreWellFormed: Check = (request) => {
  for (const { tool, path } of declarations(request)) {
    if (tool.type !== "function" && tool.type !== "custom") continue;
    requireShort(requireName(tool.name, `${path}.name`), `${path}.name`);
    // Reports disagree on a root `oneOf`, so only the backends known to refuse it do.
    if (tool.parameters && !tool.parameters.oneOf) requireObjectRoot(tool, path);
  }
};

const itemsAreWellFormed: Check = ({ input }) => {
  for (const [index, item] of input.entries()) {
    const at = `input[${index}]`;
    if (item.id) requireShort(item.id, `${at}.id`);
    if (!/^(function|custom_tool)_call(_output)?$/.test(item.type)) continue;
    requireShort(requireString(item.call_id, `${at}.call_id`), `${at}.call_id`);
    if (item.type.endsWith("_call")) requireName(item.name, `${at}.name`);
    if (item.type === "function_call") requireString(item.arguments, `${at}.arguments`);
  }
};

/** What OpenAI demands of single tools and items. */
export const fieldChecks: readonly Check[] = [toolsAreWellFormed, itemsAreWellFormed];
