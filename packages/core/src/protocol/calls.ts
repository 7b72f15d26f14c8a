import { parseEmbedded, parseJson, patch, printJson } from "../json/lossless.js";
import { isUnfinishedJson } from "../json/unfinished.js";
import { isObject, type JsonObject } from "../json/values.js";
import { identityOfCall, isNamedKind, labelOf, type ToolIdentity } from "./identity.js";
import { ITEM_TYPES, itemType, runnerOf } from "./item-types.js";

/** Whether this item is a call, whoever runs it. */
export const isCall = (item: JsonObject): boolean =>
  runnerOf(item) !== undefined && !itemType(item.type).isOutput;

/** Whether the client must run this item and answer it. The backend runs hosted tools itself. */
export const isClientCall = (item: JsonObject): boolean =>
  runnerOf(item) === "client" && !itemType(item.type).isOutput;

export const isNamedCall = (item: JsonObject): boolean =>
  isNamedKind(ITEM_TYPES.get(item.type)?.tool) && isCall(item);

/** Begins the `call_id` of a call that was made from text. The backend never issued it. */
export const RECOVERED_PREFIX = "call_text_";

/** An item id names its type in its prefix, and backends check that. */
export const itemIdPrefix = (type: unknown): string => itemType(type).idPrefix ?? "fc";

/** False for a call that was cut off or is still being written. */
export const isFinished = (item: JsonObject): boolean =>
  item.status !== "incomplete" && item.status !== "in_progress";

/** Whether a function call's arguments stop in the middle of their JSON, whatever its `status`. */
export const isCutOff = (item: JsonObject): boolean =>
  item.type === "function_call" &&
  typeof item.arguments === "string" &&
  isUnfinishedJson(item.arguments);

export const payloadField = (call: JsonObject): string =>
  itemType(call.type).payload ?? "arguments";

/** The common start of the types of the events that stream this call's payload. */
export const payloadEvents = (call: JsonObject): string | undefined => itemType(call.type).events;

const PAYLOAD_EVENTS = new Set<unknown>(
  [...ITEM_TYPES.values()].flatMap(({ events }) =>
    events ? [`${events}.delta`, `${events}.done`] : [],
  ),
);

export const isPayloadEvent = (event: JsonObject): boolean => PAYLOAD_EVENTS.has(event.type);

const NO_IDS = { id: undefined, call_id: undefined, status: undefined };

/** The payload as text. `document` is the parsed JSON that holds the call. */
export function payloadText(call: JsonObject, document?: unknown): string {
  // A call without a payload member, such as a video read, has its arguments as members.
  const isSpread = isCall(call) && !itemType(call.type).payload;
  const payload = call[payloadField(call)] ?? call.actions ?? (isSpread ? patch(call, NO_IDS) : "");
  return typeof payload === "string" ? payload : printJson(payload, document);
}

/** The same call, made to another tool. A change of kind converts the payload. */
export function retarget(call: JsonObject, tool: ToolIdentity, document?: unknown): JsonObject {
  const sent = identityOfCall(call);
  const namespace =
    tool.namespace === sent.namespace ? call.namespace : tool.namespace || undefined;
  if (tool.kind === sent.kind) {
    return isNamedCall(call) ? patch(call, { name: tool.name, namespace }) : call;
  }
  const text = payloadText(call, document);
  const blank = { name: tool.name, namespace, arguments: undefined, input: undefined };
  const converted = (members: JsonObject): JsonObject =>
    patch(call, { ...blank, execution: undefined, ...members });
  if (tool.kind === "custom") return converted({ type: "custom_tool_call", input: asInput(text) });
  if (tool.kind === "function") return converted({ type: "function_call", arguments: text });
  return converted({
    type: "tool_search_call",
    name: undefined,
    execution: "client",
    arguments: parseJson(text || "{}") ?? text,
  });
}

/** A custom tool's input: the lone string argument, or else the raw text. */
function asInput(text: string): string {
  const parsed = parseJson(text);
  if (typeof parsed === "string") return isObject(parseEmbedded(parsed)) ? asInput(parsed) : parsed;
  const [only, ...others] = isObject(parsed) ? Object.values(parsed) : [];
  return typeof only === "string" && others.length === 0 ? only : text;
}

/** The tool that a finding about this item names. */
export const labelOfCall = (item: JsonObject): string | undefined =>
  isClientCall(item) ? labelOf(identityOfCall(item)) : undefined;
