import { asList, asObject, type JsonObject } from "../json/values.js";

/** The role of a message, which may leave out its `type`. `undefined` for any other item. */
export function roleOf(item: unknown): unknown {
  const { type, role } = asObject(item) ?? {};
  return (type ?? "message") === "message" ? role : undefined;
}

/** A message's content as a list, also where it is a plain string. */
export const partsOf = ({ role, content }: JsonObject): readonly unknown[] =>
  typeof content === "string"
    ? [{ type: role === "assistant" ? "output_text" : "input_text", text: content }]
    : asList(content);

export const isTextPart = (part: unknown): boolean => typeof asObject(part)?.text === "string";

/** Whether a part can be joined with other texts, and lose no mark for the prompt cache. */
export const isPlainText = (part: unknown): boolean =>
  isTextPart(part) && !asObject(part)?.cache_control;

export const assistantMessage = (text: string): JsonObject => ({
  type: "message",
  role: "assistant",
  content: [{ type: "output_text", text }],
});

/** Ollama names the role in every chunk, and OpenAI's Python SDK joins them all as it does text. */
export const isRepeatedRole = (role: unknown): boolean =>
  typeof role === "string" &&
  role.startsWith("assistantassistant") &&
  role.replaceAll("assistant", "") === "";
