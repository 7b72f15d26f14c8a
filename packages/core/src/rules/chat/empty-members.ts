import { patch } from "../../json/lossless.js";
import { asList, asText, editObjects, type JsonObject } from "../../json/values.js";
import type { RequestRule } from "../request-rule.js";

const isBlank = ({ type, text }: JsonObject): boolean => type === "text" && !asText(text)?.trim();

function filled(message: JsonObject): JsonObject | [] {
  const { role, content, tool_calls: calls } = message;
  const parts =
    Array.isArray(content) && editObjects(content, (part) => (isBlank(part) ? [] : part));
  const hasCalls = asList(calls).length > 0;
  const isEmpty = (parts || (asText(content) ?? "")).length === 0;
  if (role === "assistant" && isEmpty && !hasCalls) return [];
  return patch(message, {
    content: isEmpty ? "" : parts || content,
    tool_calls: hasCalls ? calls : undefined,
  });
}

export const emptyMembers: RequestRule = {
  id: "empty-members",
  summary:
    'Leave out blank texts, empty answers and empty `tool_calls`, and write no content as `""`.',
  isRoutine: true,
  dialects: ["chat", "messages"],
  rewrite(request, { report }) {
    const sent = asList(request.messages);
    const messages = editObjects(sent, filled);
    if (messages === sent) return request;
    report({
      problem: "The backend takes nothing empty in a message",
      remedy: "that was left out",
    });
    return patch(request, { messages });
  },
};
