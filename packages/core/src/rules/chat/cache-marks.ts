import { patch } from "../../json/lossless.js";
import { asText, editObjects, type JsonObject, objectsIn } from "../../json/values.js";
import type { RequestRule } from "../request-rule.js";

/** Claude, and the models that only Alibaba hosts. An open Qwen model may be on a server that knows no marks. */
const CACHED_ONLY_IF_MARKED = /claude|qwen[\w.-]*-(max|plus|flash|turbo)/i;

const MARK = { cache_control: { type: "ephemeral" } };

export const cacheMarks: RequestRule = {
  id: "cache-marks",
  summary:
    "Add `cache_control` for the models that are cached only with it, unless the client has.",
  isRoutine: true,
  dialects: ["chat"],
  rewrite(request, { report }) {
    const messages = objectsIn(request.messages);
    if (!CACHED_ONLY_IF_MARKED.test(asText(request.model)?.slice(0, 256) ?? "")) return request;
    if (
      request.cache_control ||
      messages.some(({ content }) => objectsIn(content).some((part) => part.cache_control))
    ) {
      return request;
    }
    const canMark = ({ role, content }: JsonObject): boolean =>
      role !== "assistant" && Boolean(content);
    // A cache is looked up only so far before a mark, so the end of the last request gets one too.
    const lastAnswer = messages.findLastIndex(({ role }) => role === "assistant");
    const ends = [
      messages[0]?.role === "system" && messages[0],
      messages.slice(0, Math.max(lastAnswer, 0)).findLast(canMark),
      messages.findLast(canMark),
    ];
    // To write a cache costs more than to do without, so a single question gets no mark.
    if (lastAnswer < 0 && !request.tools && !request.prompt_cache_key) return request;
    report({
      problem: "This model is cached only where the request has a mark",
      remedy: "marks were added",
    });
    return patch(request, {
      messages: editObjects(messages, (message) =>
        ends.includes(message) ? marked(message) : message,
      ),
    });
  },
};

function marked(message: JsonObject): JsonObject {
  const { content } = message;
  const parts =
    typeof content === "string" ? [{ type: "text", text: content }] : objectsIn(content);
  return patch(message, { content: parts.with(-1, { ...parts.at(-1), ...MARK }) });
}
