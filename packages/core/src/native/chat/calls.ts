// What requests, streams and bodies of Chat Completions share: calls, reasons to stop, and errors.
import { COMPLETED, endingOfFinish, isLimit, usageOf } from "@callward/chat/internal";
import { parseJson, patch } from "../../json/lossless.js";
import { asObject, asText, type JsonObject } from "../../json/values.js";
import type { OwnError } from "../../problem.js";
import { reasonsNamed } from "../feed.js";

export function readCall(call: JsonObject): JsonObject {
  const { id: call_id } = call;
  const custom = asObject(call.custom);
  if (custom) return { type: "custom_tool_call", call_id, name: custom.name, input: custom.input };
  const { name, arguments: sent } = asObject(call.function) ?? {};
  return { type: "function_call", call_id, name, arguments: sent };
}

/** @param native The call whose other members it keeps, such as a signature. */
export function writeCall(call: JsonObject, native: JsonObject = {}): JsonObject {
  const { call_id: id, name, input } = call;
  const type = call.type === "custom_tool_call" ? "custom" : "function";
  const payload = type === "custom" ? { input } : { arguments: call.arguments };
  const inner = patch(asObject(native[type]) ?? {}, { name, ...payload });
  return patch(native, { id, type, function: undefined, custom: undefined, [type]: inner });
}

/** The reasoning of a message or a delta, under either of its names. */
export const reasoningIn = ({ reasoning_content, reasoning }: JsonObject): string =>
  asText(reasoning_content ?? reasoning) ?? "";

export const asksForManyChoices = ({ n }: JsonObject): boolean => Number(n) > 1;

/** Groq writes `null` for no arguments. */
export const withoutNull = (call: JsonObject): JsonObject =>
  call.arguments === "null" ? patch(call, { arguments: "" }) : call;

/** Whether a call can be known to be whole, though its answer may not be. */
export const looksWhole = (call: JsonObject): boolean =>
  asObject(typeof call.arguments === "string" ? parseJson(call.arguments) : call.arguments) !==
  undefined;

/** A gateway may say `tool_calls`, though the limit cut them. */
export const ranToEnd = ({ finish_reason, native_finish_reason }: JsonObject): boolean =>
  endingOfFinish(asText(finish_reason) ?? "") === COMPLETED && !isLimit(native_finish_reason);

/** OpenAI itself says `stop` after a call that was forced, and its clients expect that. */
export const saysDone = ({ finish_reason }: JsonObject, { tool_choice }: JsonObject): boolean =>
  finish_reason === "stop" && (tool_choice ?? "auto") === "auto";

/** How a choice ended, as members of a response. */
export const endingOf = (choice: JsonObject, usage: unknown): JsonObject => ({
  ...endingOfFinish(asText(choice.finish_reason) ?? ""),
  usage: asObject(usage) && readUsage(asObject(usage) ?? {}),
});

/** A count of nought would say that nothing was cached, where the backend says nothing. */
const readUsage = (usage: JsonObject): JsonObject =>
  JSON.stringify(usage).includes("cache")
    ? usageOf(usage)
    : { ...usageOf(usage), input_tokens_details: undefined };

export const reasonAfter = reasonsNamed({ calls: "tool_calls", done: "stop", limit: "length" });

export const errorBody = ({ status, code, message }: OwnError): JsonObject => ({
  error: {
    message,
    type: status < 500 ? "invalid_request_error" : "server_error",
    param: null,
    code,
  },
});
