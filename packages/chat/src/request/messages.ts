// A message depends only on the items up to its own, so a longer history extends the same bytes.
import { withoutEnvelope } from "../compaction.js";
import { entries, type Json, members, text } from "../json.js";
import { assistantMessage } from "./assistant.js";
import { contentOf, isText, markIn, partsOf, textOf } from "./content.js";
import { type OnLoss, UnsupportedRequestError } from "./losses.js";

const typeOf = ({ type, role }: Json): unknown => type ?? (role ? "message" : "item_reference");

const isModelItem = (item: Json): boolean =>
  item.type === "reasoning" ||
  item.type === "function_call" ||
  (typeOf(item) === "message" && item.role === "assistant");

export function encodeMessages({ instructions, input }: Json, onLoss: OnLoss): Json[] {
  const items = typeof input === "string" ? [{ role: "user", content: input }] : entries(input);
  const system: Json[] = [{ type: "text", text: text(instructions) }];
  const messages: Json[] = [];
  let run: Json[] = [];
  /** The calls of the last assistant message that await their results. */
  const awaited = new Set<unknown>();
  /** Messages that wait for those results, which must follow their calls at once. */
  let deferred: Json[] = [];

  function endRun(): void {
    const message = run.length > 0 ? assistantMessage(run, onLoss) : undefined;
    run = [];
    if (!message) return;
    release();
    messages.push(message);
    for (const { id } of entries(message.tool_calls)) awaited.add(id);
  }

  function release(): void {
    awaited.clear();
    for (const message of deferred) messages.push(message);
    deferred = [];
  }

  function addMessage({ role, content }: Json): void {
    const parts = partsOf(content, onLoss);
    // Many templates take one system message only. To move a later one up would cost the cache.
    const isLeading = role !== "user" && messages.length === 0 && parts.every(isText);
    if (isLeading) system.push({ type: "text", text: textOf(parts), ...markIn(parts) });
    else deferred.push({ role: "user", content: contentOf(parts) });
  }

  function addResult({ call_id, output }: Json): void {
    const parts = partsOf(output, onLoss);
    const attachments = parts.filter((part) => !isText(part));
    messages.push({
      role: "tool",
      tool_call_id: call_id,
      content: contentOf(parts.filter(isText)),
    });
    if (attachments.length > 0) deferred.push({ role: "user", content: attachments });
    awaited.delete(call_id);
  }

  for (const sent of items) {
    const readable = sent.type === "compaction" && withoutEnvelope(sent);
    const item = readable ? members(readable) : sent;
    const type = typeOf(item);
    if (isModelItem(item)) run.push(item);
    else if (type === "item_reference") {
      throw new UnsupportedRequestError(type, "Set `store` to false, and send each item in full.");
    } else if (type === "message" || type === "function_call_output") {
      endRun();
      (type === "message" ? addMessage : addResult)(item);
      if (awaited.size === 0) release();
    } else onLoss({ kind: "item", name: text(type) });
  }
  endRun();
  release();
  const content = contentOf(
    system.filter((part) => part.text),
    "\n\n",
  );
  return content ? [{ role: "system", content }, ...messages] : messages;
}
