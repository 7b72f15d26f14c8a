import { parseJson, patch, printJson } from "../json/lossless.js";
import { asObject, asText, isObject, type JsonObject } from "../json/values.js";
import { retarget } from "./calls.js";
import type { Catalog } from "./catalog.js";
import { identityOfCall } from "./identity.js";

/** The content of a `multi_tool_use.parallel` call. */
export interface Batch {
  /** Each operation as a call of its own, with no ids; `undefined` where it names no tool. */
  readonly calls: readonly (JsonObject | undefined)[];
  /** The wrapper with only some of its operations. */
  keeping(isKept: readonly boolean[]): JsonObject;
}

const WRAPPER = "multi_tool_use.parallel";

export function isWrapper(call: JsonObject): boolean {
  if (call.type !== "function_call") return false;
  const { namespace, name } = identityOfCall(call);
  return (name === WRAPPER || name === "parallel") && ["", "multi_tool_use"].includes(namespace);
}

export function batchIn(wrapper: JsonObject, catalog: Catalog): Batch | undefined {
  if (!isWrapper(wrapper) || typeof wrapper.arguments !== "string") return undefined;
  const parsed = parseJson(wrapper.arguments);
  if (!isObject(parsed) || !Array.isArray(parsed.tool_uses)) return undefined;
  const uses: readonly unknown[] = parsed.tool_uses;

  const calls = uses.map((use) => {
    const { recipient_name: name, parameters } = asObject(use) ?? {};
    if (!asText(name)) return undefined;
    const text =
      asText(parameters) ?? printJson(parameters === "" ? {} : (parameters ?? {}), parsed);
    const call = { type: "function_call", name, arguments: text, caller: wrapper.caller };
    const tool = catalog.resolve(identityOfCall(call));
    return tool ? retarget(call, tool) : call;
  });

  return {
    calls,
    keeping(isKept) {
      const tool_uses = uses.filter((_, at) => isKept[at]);
      return patch(wrapper, { arguments: printJson(patch(parsed, { tool_uses })) });
    },
  };
}
