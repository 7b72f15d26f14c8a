import { patch } from "../../json/lossless.js";
import { editObjects, isObject, type JsonObject } from "../../json/values.js";
import { CREATED, ITEM_ADDED, ITEM_DONE } from "../../protocol/events.js";
import { partEventOf } from "../../protocol/parts.js";
import type { ItemView, ResponseView, StreamRule } from "../reply-rule.js";

/**
 * Adds the members that an object lacks.
 *
 * @param needed Those without which a client fails.
 * @param others Those that only the schema requires.
 */
type Fill = (object: JsonObject, needed: JsonObject, others?: JsonObject) => JsonObject;

export const requiredMembers: StreamRule = {
  id: "required-members",
  summary: "Add the members that OpenAI's schema requires of each event, item and response.",
  isRoutine: true,
  problem: "An event lacks members that clients require",
  remedy: "they were added",
  waitsForFault: true,
  breaks(event, item, view) {
    const { type, response } = event;
    if (item) return wholeEvent(event, item, fillNeeded) !== event;
    // Without the number, the AI SDK shows its own error in place of the backend's.
    if (type === "response.failed" && event.sequence_number === undefined) return true;
    return (
      type === CREATED &&
      isObject(response) &&
      wholeResponse(response, view, fillMissed(view)) !== response
    );
  },
  breaksAtEnd(response, items, view) {
    const fill = fillMissed(view);
    return (
      wholeResponse(response, view, fill) !== response ||
      items.some(({ listed }) => listed && wholeItem(listed, "completed", fill) !== listed)
    );
  },
  event: (event, item, view) => repair(event, view, (fill) => wholeEvent(event, item, fill)),
  listed(listed, { done }, view) {
    // LiteLLM lists reasoning in the form of a message.
    const item = listed.type === "reasoning" && !listed.summary && done ? done : listed;
    // An item that was done before the first repair stays as the client got it.
    const wasBare = done && wholeItem(done, "completed", fillAll) !== done;
    return repair(item, view, (fill) => wholeItem(item, "completed", wasBare ? fillNeeded : fill));
  },
  response: (response, _, view) =>
    repair(response, view, (fill) => wholeResponse(response, view, fill)),

  outgoing(event, view) {
    const { type, response, sequence_number: sent } = event;
    if (typeof type !== "string") return event;
    const next = view.lastSequenceNumber + 1;
    // A client resumes after the last number that it saw, so there the backend's must stay.
    const isKept =
      typeof sent === "number" && (sent >= next || view.isResumable || !view.isRepaired);
    return repair(event, view, (fill) =>
      patch(event, {
        response: isObject(response) ? wholeResponse(response, view, fill) : response,
        sequence_number: isKept ? sent : next,
      }),
    );
  },
};

/** A reply that every client can read keeps its bytes. Any other is made whole. */
function repair(
  value: JsonObject,
  view: ResponseView,
  edit: (fill: Fill) => JsonObject,
): JsonObject {
  if (!view.isRepaired && edit(fillNeeded) === value) return value;
  return edit(fillAll);
}

const fillNeeded: Fill = (object, needed) => filled(object, needed);
const fillAll: Fill = (object, needed, others) => filled(object, { ...needed, ...others });

/** Only the AI SDK misses these two, so for other clients they alone are no fault. */
const fillMissed = ({ client }: ResponseView): Fill =>
  client?.isStrict
    ? fillNeeded
    : (object, needed) =>
        filled(object, { ...needed, annotations: undefined, created_at: undefined });

/** A member that is `null` counts as missing, unless that is its default. */
function filled(object: JsonObject, defaults: JsonObject): JsonObject {
  let lacking: JsonObject | undefined;
  for (const key in defaults) {
    if (object[key] == null && defaults[key] !== undefined) {
      lacking = { ...lacking, [key]: defaults[key] };
    }
  }
  return lacking ? patch(object, lacking) : object;
}

function wholeEvent(event: JsonObject, { parts, callLabels }: ItemView, fill: Fill): JsonObject {
  const { type, item, part } = event;
  const status = type === ITEM_ADDED ? "in_progress" : "completed";
  if (isObject(item)) {
    // The AI SDK refuses a finished function call that does not say so.
    const needed = type === ITEM_DONE && item.type === "function_call" ? { status } : {};
    return patch(event, { item: fill(wholeItem(item, status, fill), needed) });
  }
  if (type === "response.function_call_arguments.done") {
    return fill(event, {}, { name: callLabels.name });
  }
  const about = partEventOf(event, parts);
  if (!about) return event;
  return fill(
    patch(event, { part: isObject(part) ? wholePart(part, fill) : part }),
    { [`${about.list}_index`]: about.index },
    about.type === "output_text" && about.isText ? { logprobs: [] } : {},
  );
}

function wholePart(sent: JsonObject, fill: Fill): JsonObject {
  // Chat Completions calls such a part `text`.
  const part = sent.type === "text" ? patch(sent, { type: "output_text" }) : sent;
  return part.type === "output_text"
    ? fill(part, { text: "", annotations: [] }, { logprobs: [] })
    : part;
}

function wholeContent(content: unknown, fill: Fill): unknown {
  if (Array.isArray(content)) return editObjects(content, (part) => wholePart(part, fill));
  if (typeof content !== "string") return content;
  return content ? [wholePart({ type: "output_text", text: content }, fill)] : [];
}

function wholeItem(item: JsonObject, status: string, fill: Fill): JsonObject {
  if (item.type === "reasoning") return fill(item, { summary: [] });
  if (item.type === "function_call") return fill(item, { arguments: "" });
  if (item.type !== "message") return item;
  const content = wholeContent(item.content, fill);
  return fill(patch(item, { content }), { role: "assistant", content: [] }, { status });
}

function wholeResponse(response: JsonObject, view: ResponseView, fill: Fill): JsonObject {
  const { request, first, startedAt } = view;
  const details = {
    input_tokens_details: { cached_tokens: 0 },
    output_tokens_details: { reasoning_tokens: 0 },
  };
  const usage = isObject(response.usage) ? fill(response.usage, {}, details) : response.usage;
  return fill(
    patch(response, { usage, object: "response" }),
    {
      id: first?.id,
      created_at: first?.created_at ?? Math.floor(startedAt / 1000),
      model: first?.model ?? request.model,
      output: [],
    },
    {
      error: null,
      incomplete_details: null,
      instructions: null,
      metadata: null,
      temperature: null,
      top_p: null,
      tools: request.tools ?? [],
      tool_choice: request.tool_choice ?? "auto",
      parallel_tool_calls: request.parallel_tool_calls ?? true,
    },
  );
}
