import { patch, printJson } from "../../json/lossless.js";
import {
  asList,
  asObject,
  asText,
  editObjects,
  type JsonObject,
  objectsIn,
} from "../../json/values.js";
import { FOREIGN_COMPACTION } from "../../problem.js";
import { COMPACTION_TRIGGER, isReference, itemType } from "../../protocol/item-types.js";
import { assistantMessage } from "../../protocol/messages.js";
import { contentOf, isOutput, textPart, userMessage } from "../../protocol/outputs.js";
import { isModelOutput } from "../../protocol/pairing.js";
import type { RequestContext, RequestRule } from "../request-rule.js";

/** Types that every backend reads, and those that another rule is in charge of. */
const LEFT_ALONE = new Set<unknown>([
  "message",
  "reasoning",
  "function_call",
  "function_call_output",
  "custom_tool_call",
  "custom_tool_call_output",
  "additional_tools",
  COMPACTION_TRIGGER,
]);

/** What differs between two sends of one item, and `result`, which is a whole image in base64. */
const UNQUOTED = {
  id: undefined,
  status: undefined,
  internal_chat_message_metadata_passthrough: undefined,
  result: undefined,
};

export const plainItems: RequestRule = {
  id: "plain-items",
  summary: "Turn `agent_message` items, and the calls of built-in tools, into plain messages.",
  isRoutine: true,
  rewrite(request, context) {
    const { plan } = context;
    const declared = new Set(objectsIn(request.tools).map(({ type }) => unversioned(type)));
    if (asObject(request.multi_agent)?.enabled) declared.add("multi_agent");
    const input = editObjects(asList(request.input), (item) => {
      // A backend that takes a built-in tool takes its items, and on a chain awaits their outputs.
      const { tool } = itemType(item.type);
      const type = asText(item.type) ?? "message";
      if ((tool && declared.has(tool)) || plan.keepItems.includes(type)) return item;
      return quoted(item, request, context);
    });
    return Array.isArray(request.input) ? patch(request, { input }) : request;
  },
};

/** The item as a message, or no item if its tools are declared elsewhere. */
export function quoted(
  item: JsonObject,
  request: JsonObject,
  { report, reject }: RequestContext,
): JsonObject | JsonObject[] {
  const type = asText(item.type) ?? "message";
  if (type !== "reasoning" && asText(item.encrypted_content)) {
    report(SEALED, type);
    reject(FOREIGN_COMPACTION);
    return item;
  }
  const plain = asPlain(item, request);
  if (plain !== item) report(QUOTED, type);
  return plain;
}

const QUOTED = {
  problem: "The backend does not take an input item in this form",
  remedy: "whatever is readable in it was sent as a message",
};

const SEALED = {
  problem: "Only the backend that wrote this item can read the history that it stands for",
  remedy: "the request got an error",
  isRoutine: false,
};

/** Such as `web_search` for `web_search_preview_2025_03_11`. */
const unversioned = (type: unknown): string | undefined =>
  asText(type)?.replace(/(_use)?(_preview)?(_\d{4}_\d\d_\d\d)?$/, "");

function asPlain(item: JsonObject, request: JsonObject): JsonObject | JsonObject[] {
  if (item.type === undefined) {
    return item.role === "assistant" ? patch(item, { type: "message" }) : item;
  }
  if (LEFT_ALONE.has(item.type) || isReference(item)) return item;
  if (item.type === "agent_message") return agentMessage(item);
  // The tools that a hosted search found are already declared in `tools`.
  if (item.type === "tool_search_output" && !isOutput(item)) return [];
  if (itemType(item.type).isOutput) {
    return userMessage([textPart(`[${asText(item.type)}]`), ...contentOf(item, request)]);
  }
  const text = printJson(patch(item, UNQUOTED), request);
  if (!isModelOutput(item)) return userMessage([textPart(text)]);
  return assistantMessage(text);
}

function agentMessage({ author, recipient, content }: JsonObject): JsonObject {
  const heading = `Message from ${asText(author) ?? "an agent"} to ${asText(recipient) ?? "you"}:`;
  // Codex copies the model's `message` argument into this part, so here it is plain text.
  const parts = objectsIn(content).map((part) =>
    part.type === "encrypted_content" ? textPart(asText(part.encrypted_content) ?? "") : part,
  );
  return userMessage([
    textPart(heading),
    ...(typeof content === "string" ? [textPart(content)] : parts),
  ]);
}
