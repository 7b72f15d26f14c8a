// A Chat Completions request as a view, and back.
import { patch } from "../../json/lossless.js";
import { asObject, asText, type JsonObject, objectsIn } from "../../json/values.js";
import { isClientCall } from "../../protocol/calls.js";
import { isRepeatedRole, partsOf, roleOf } from "../../protocol/messages.js";
import type { HistoryForm } from "../history.js";
import { changesOf, originOf, readContent, readFrom, writeBack, writeParts } from "../view.js";
import { readCall, reasoningIn, writeCall } from "./calls.js";

function readPart(part: JsonObject): JsonObject {
  if (part.type !== "image_url") {
    return part.type === "file" ? { ...part, type: "input_file" } : { ...part };
  }
  return { type: "input_image", image_url: asObject(part.image_url)?.url ?? part.image_url };
}

function read(message: JsonObject): JsonObject[] {
  const { content } = message;
  const role = isRepeatedRole(message.role) ? "assistant" : message.role;
  if (role === "tool") {
    const output = readContent(content, readPart);
    return [{ type: "function_call_output", call_id: message.tool_call_id, output }];
  }
  if (role !== "assistant") {
    return [{ type: "message", role, content: readContent(content, readPart) }];
  }
  const text = reasoningIn(message);
  const calls = objectsIn(message.tool_calls).map((call) => readFrom(call, readCall(call)));
  const answer = { type: "message", role, content: readContent(content, readPart, "output_text") };
  return [
    ...(text ? [{ type: "reasoning", content: [{ type: "reasoning_text", text }] }] : []),
    ...(content || calls.length === 0 ? [answer] : []),
    ...calls,
  ];
}

const writeContent = (content: unknown): unknown =>
  Array.isArray(content) ? writeParts(objectsIn(content)) : content;

function write(items: readonly JsonObject[], sent: JsonObject): JsonObject {
  const [first = {}] = items;
  if (!sideOf(first)) {
    // An output that became a message has no use for the members of a result.
    const isOutput = first.output !== undefined;
    return patch(isOutput === (sent.role === "tool") ? sent : {}, {
      role: isOutput ? "tool" : first.role,
      tool_call_id: first.call_id,
      content: writeContent(first.output ?? first.content),
    });
  }
  const answers = items.filter(roleOf);
  const content = answers.length > 1 ? answers.flatMap(partsOf) : answers[0]?.content;
  const calls = items
    .filter(isClientCall)
    .map((call) => writeBack(call, (native) => writeCall(call, native)));
  return patch(sent, {
    role: "assistant",
    content: writeContent(content) ?? (sent.content ? "" : sent.content),
    tool_calls: calls.length > 0 ? calls : undefined,
  });
}

const sideOf = (item: JsonObject): string | undefined =>
  item.role === "assistant" || item.type === "reasoning" || isClientCall(item)
    ? "assistant"
    : undefined;

export const history: HistoryForm = { read, sideOf, write };

/** A tool and a `tool_choice` have their members one level down, under the name of their type. */
function flat(nested: JsonObject): JsonObject {
  const type = asText(nested.type) ?? "function";
  return { ...(asObject(nested[type]) ?? nested), type };
}

function nested(edited: JsonObject, native: JsonObject): JsonObject {
  const type = asText(native.type) ?? "function";
  const changes = changesOf(flat(native), edited);
  const inner = asObject(native[type]);
  return patch(native, inner ? { [type]: patch(inner, changes) } : changes);
}

export const readTool: (tool: JsonObject) => JsonObject = flat;

export const writeTool = (tool: JsonObject): JsonObject =>
  writeBack(tool, (native) => nested(tool, native));

function readChoice(choice: JsonObject): JsonObject {
  const view = flat(choice);
  const tools = objectsIn(view.tools).map((tool) => readFrom(tool, flat(tool)));
  return readFrom(choice, tools.length > 0 ? { ...view, tools } : view);
}

function writeChoice(choice: unknown): unknown {
  const edited = asObject(choice);
  if (!edited || !originOf(edited)) return choice;
  const tools = edited.tools && objectsIn(edited.tools).map(writeTool);
  return writeTool(patch(edited, { tools }));
}

/** A gateway's `reasoning` has the form of the view's already. */
const hasFlatEffort = (request: JsonObject): boolean =>
  request.reasoning_effort !== undefined && request.reasoning === undefined;

export function readFields(request: JsonObject): JsonObject {
  const choice = asObject(request.tool_choice);
  return {
    ...(choice && { tool_choice: readChoice(choice) }),
    ...(hasFlatEffort(request) && {
      reasoning: { effort: request.reasoning_effort },
      reasoning_effort: undefined,
    }),
  };
}

export const writeFields = (changes: JsonObject, request: JsonObject): JsonObject => ({
  ...changes,
  ...("tool_choice" in changes && { tool_choice: writeChoice(changes.tool_choice) }),
  ...("reasoning" in changes &&
    hasFlatEffort(request) && {
      reasoning: undefined,
      reasoning_effort: asObject(changes.reasoning)?.effort,
    }),
});
