import { patch } from "../json/lossless.js";
import { asList, isObject, type JsonObject } from "../json/values.js";

/** The part of a request that the prompt cache depends on, with everything else left out. */
export interface CachePrefix {
  /** `prompt_cache_key`. */
  readonly key: string | undefined;
  /** Every other field that the model reads, but for `tools` and `input`. */
  readonly fields: Readonly<Record<string, unknown>>;
  readonly tools: readonly unknown[];
  readonly input: readonly unknown[];
}

/** A request that has no prefix to speak of, or lacks the spawn call that was asked for. */
export class CachePrefixError extends Error {
  override readonly name: string = "CachePrefixError";
}

/**
 * Fields that are no part of the prompt. `service_tier` is not listed, because OpenAI's cache
 * diagnostics name a change of tier as a cause of a miss.
 */
export const UNREAD_FIELDS: ReadonlySet<string> = new Set([
  "access_programs",
  "background",
  "background_options",
  "client_metadata",
  "context_management",
  "conversation",
  "generate",
  "include",
  "max_output_tokens",
  "max_tool_calls",
  "metadata",
  "moderation",
  "previous_response_id",
  "prompt_cache_options",
  "prompt_cache_retention",
  "safety_identifier",
  "storage_routing",
  "store",
  "stream",
  "stream_id",
  "stream_options",
  "temperature",
  "tool_choice",
  "top_logprobs",
  "top_p",
  "truncation",
  "type",
  "user",
]);

/** Members of an item or content part that the model never reads, and that clients drop. */
const UNREAD_MEMBERS = new Set([
  "annotations",
  "id",
  "internal_chat_message_metadata_passthrough",
  "logprobs",
  "status",
]);

/** An `input` that is a string is short for one user message. */
export const itemsOf = (input: unknown): readonly unknown[] =>
  typeof input === "string" ? [{ role: "user", content: input }] : asList(input);

export const normalize = (request: JsonObject): CachePrefix => ({
  ...settingsOf(request),
  tools: normalizeTools(request.tools),
  input: itemsOf(request.input).map(normalizeItem),
});

export function settingsOf(request: JsonObject): Pick<CachePrefix, "key" | "fields"> {
  const { prompt_cache_key: key, tools: _tools, input: _input, ...rest } = request;
  const fields = Object.entries(rest).filter(
    ([name, value]) => !UNREAD_FIELDS.has(name) && value != null,
  );
  return {
    key: typeof key === "string" ? key : undefined,
    fields: Object.fromEntries(fields),
  };
}

export function normalizeItem(item: unknown): unknown {
  if (!isObject(item) || item.type === "item_reference") return item;
  const plain = readMembers(item);
  if (item.role !== undefined) plain.type ??= "message";
  if (item.type === "additional_tools") plain.tools = normalizeTools(item.tools);
  if (Array.isArray(plain.content)) {
    plain.content = plain.content.map((part: unknown) =>
      isObject(part) ? readMembers(part) : part,
    );
  }
  return plain;
}

function readMembers(object: JsonObject): Record<string, unknown> {
  const members: Record<string, unknown> = {};
  for (const name of Object.keys(object)) {
    const value = object[name];
    const isBlank = value == null || (Array.isArray(value) && value.length === 0);
    if (!isBlank && !UNREAD_MEMBERS.has(name) && name !== "__proto__") members[name] = value;
  }
  return members;
}

/** Until a search loads it, the model sees a deferred function's name at most. */
export const isDeferred = (tool: unknown): tool is JsonObject =>
  isObject(tool) && tool.type === "function" && tool.defer_loading === true;

export const normalizeTools = (tools: unknown): unknown[] =>
  asList(tools).map((tool) => {
    if (isDeferred(tool)) return patch(tool, { parameters: undefined });
    if (!isObject(tool) || tool.type !== "namespace") return tool;
    return { ...tool, tools: asList(tool.tools).filter((member) => !isDeferred(member)) };
  });

export function requireInput(request: object, whose: string): JsonObject {
  const { input } = (request ?? {}) as JsonObject;
  if (Array.isArray(input) || typeof input === "string") return request as JsonObject;
  throw new CachePrefixError(`The ${whose} has no \`input\`.`);
}

/** How many items there are up to and including the last function call with this id. */
export function lengthThroughCall(
  input: readonly unknown[],
  callId: string,
  whose: string,
): number {
  const at = input.findLastIndex(
    (item) => isObject(item) && item.type === "function_call" && item.call_id === callId,
  );
  if (at >= 0) return at + 1;
  throw new CachePrefixError(
    `The ${whose} has no function call with the call_id ${JSON.stringify(callId)}.`,
  );
}

/**
 * The prefix of a request: what two requests must share for the second to reuse the first's cache.
 *
 * @param options.callId Ends the prefix with this spawn call. Without it, all of `input` counts.
 * @throws {@link CachePrefixError} if the request has no `input`, or no such call.
 *
 * @example
 * expect(cachePrefix(child, { callId })).toEqual(cachePrefix(parent, { callId }));
 */
export function cachePrefix(
  request: object,
  options: { readonly callId?: string | undefined } = {},
): CachePrefix {
  const prefix = normalize(requireInput(request, "request"));
  if (options.callId === undefined) return prefix;
  return {
    ...prefix,
    input: prefix.input.slice(0, lengthThroughCall(prefix.input, options.callId, "request")),
  };
}
