// Tells by its content which API a file is of.
import type { ApiName } from "@callward/core";
import { asText, type JsonObject, objectsIn } from "@callward/core/internal";

/** For a whole answer, or one event of a stream. */
export function apiOfAnswer(value: JsonObject): ApiName {
  if ("choices" in value) return "chat";
  return /^(message$|message_|content_block_)/.test(asText(value.type) ?? "")
    ? "messages"
    : "responses";
}

const MESSAGES_BLOCKS = new Set<unknown>(["tool_use", "tool_result", "thinking", "image"]);

/** A request with nothing but texts is the same in Chat Completions and in Messages. */
export function apiOfRequest({ messages, system, tools }: JsonObject): ApiName {
  if (messages === undefined) return "responses";
  const hasBlock = objectsIn(messages).some(({ content }) =>
    objectsIn(content).some(({ type }) => MESSAGES_BLOCKS.has(type)),
  );
  const hasSchema = objectsIn(tools).some((tool) => tool.input_schema);
  return system !== undefined || hasBlock || hasSchema ? "messages" : "chat";
}
