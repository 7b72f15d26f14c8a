// A Messages request as a view, and back.
import { patch } from "../../json/lossless.js";
import { asObject, asText, type JsonObject, objectsIn } from "../../json/values.js";
import { isClientCall } from "../../protocol/calls.js";
import { partsOf } from "../../protocol/messages.js";
import { isOutput, textIn } from "../../protocol/outputs.js";
import type { HistoryForm } from "../history.js";
import { changesOf, readContent, readFrom, renamed, writeBack, writeParts } from "../view.js";
import { inputOf, readCall, writeCall } from "./blocks.js";

/** The end of an image's data tells it from another, and the rest is too long to copy. */
const SAMPLE_LENGTH = 256;

function readPart(block: JsonObject): JsonObject {
  if (block.type !== "image" && block.type !== "document") return { ...block };
  const { media_type, data, url, file_id } = asObject(block.source) ?? {};
  const sample = asText(data)?.slice(-SAMPLE_LENGTH);
  const address = sample ? `data:${asText(media_type)};base64,${sample}` : (url ?? file_id);
  return block.type === "image"
    ? { type: "input_image", image_url: address }
    : { type: "input_file", file_data: address };
}

/** `undefined` for a block that is a part of a message. */
function readItem(block: JsonObject): JsonObject | undefined {
  switch (block.type) {
    case "tool_use":
      return readCall(block, JSON.stringify(block.input ?? {}));
    case "tool_result": {
      const output = readContent(block.content, readPart);
      return { type: "function_call_output", call_id: block.tool_use_id, output };
    }
    case "thinking":
    case "redacted_thinking":
      return {
        type: "reasoning",
        content: [{ type: "reasoning_text", text: block.thinking }],
        ...(Boolean(block.signature ?? block.data) && { isSigned: true }),
      };
    default:
      return undefined;
  }
}

function read({ role, content }: JsonObject): JsonObject[] {
  const textType = role === "assistant" ? "output_text" : "input_text";
  const messageOf = (parts: unknown): JsonObject => ({
    type: "message",
    role,
    content: readContent(parts, readPart, textType),
  });
  const items: JsonObject[] = [];
  const parts: JsonObject[] = [];
  for (const block of objectsIn(content)) {
    const item = readItem(block);
    if (item && parts.length > 0) items.push(messageOf(parts.splice(0)));
    if (item) items.push(readFrom(block, item));
    else parts.push(block);
  }
  if (items.length === 0) return [messageOf(content)];
  return parts.length > 0 ? [...items, messageOf(parts)] : items;
}

function writeItem(item: JsonObject): JsonObject[] {
  if (item.type === "message") return writeParts(objectsIn(partsOf(item)));
  const block = writeBack(item, (native, view) => {
    if (isClientCall(item)) {
      return writeCall(
        item,
        item.arguments === view.arguments ? native.input : inputOf(item),
        native,
      );
    }
    // Thinking is signed, so no edit of it goes back.
    if (!isOutput(item)) return native;
    const { call_id: tool_use_id, output } = item;
    const written = Array.isArray(output) ? writeParts(objectsIn(output)) : output;
    const content = output === view.output ? native.content : written;
    return patch(native, { type: "tool_result", tool_use_id, content });
  });
  return [block];
}

function write(items: readonly JsonObject[], sent: JsonObject): JsonObject {
  const [first = {}] = items;
  const role = sideOf(first);
  if (items.length === 1 && typeof first.content === "string") {
    return patch(sent, { role, content: first.content });
  }
  // Results must come first in their message.
  const ordered = [...items.filter(isOutput), ...items.filter((item) => !isOutput(item))];
  return patch(sent, { role, content: ordered.flatMap(writeItem) });
}

const sideOf = (item: JsonObject): string =>
  asText(item.role) ?? (isOutput(item) ? "user" : "assistant");

export const history: HistoryForm = { read, sideOf, write };

/** The tools that the API defines, and that the client runs like any function. */
const CLIENT_TOOL = /^(custom$|bash_|text_editor_|computer_|memory_)/;

export function readTool(tool: JsonObject): JsonObject {
  const isFunction = CLIENT_TOOL.test(asText(tool.type) ?? "custom");
  return isFunction
    ? { ...renamed(tool, { input_schema: "parameters" }), type: "function" }
    : { ...tool };
}

export const writeTool = (tool: JsonObject): JsonObject =>
  writeBack(tool, (native, view) =>
    // The API knows the schema of a tool that it defines, and refuses one that is given.
    "input_schema" in native || view.type !== "function" || native.type === undefined
      ? patch(native, renamed(changesOf(view, tool), { parameters: "input_schema" }))
      : native,
  );

const CHOICES = new Map<unknown, string>([
  ["auto", "auto"],
  ["any", "required"],
  ["none", "none"],
]);

export function readFields({ system, thread, tool_choice }: JsonObject): JsonObject {
  const choice = asObject(tool_choice);
  return {
    system: undefined,
    instructions: asText(textIn(system)),
    previous_response_id: asText(asObject(thread)?.previous_message_id),
    tool_choice: choice && (CHOICES.get(choice.type) ?? { type: "function", name: choice.name }),
    parallel_tool_calls: choice?.disable_parallel_tool_use === true ? false : undefined,
  };
}

export function writeFields(
  changes: JsonObject,
  request: JsonObject,
  view: JsonObject,
): JsonObject {
  const { instructions, parallel_tool_calls: _, ...others } = changes;
  const sent = asObject(request.tool_choice) ?? {};
  const choice = patch(sent, {
    ...("parallel_tool_calls" in changes && { disable_parallel_tool_use: undefined }),
    ...(asObject(changes.tool_choice) && { name: asObject(changes.tool_choice)?.name }),
  });
  const isRemoved = "tool_choice" in changes && changes.tool_choice === undefined;
  return {
    ...others,
    tool_choice: isRemoved ? undefined : choice === sent ? request.tool_choice : choice,
    ...(typeof instructions === "string" && {
      system: withMore(request.system, instructions, asText(view.instructions) ?? ""),
    }),
  };
}

/** Rules only add to the instructions. Anthropic reads the first block by its place, so a list stays one. */
const withMore = (system: unknown, now: string, before: string): unknown =>
  Array.isArray(system)
    ? [...(system as unknown[]), { type: "text", text: now.slice(before.length).trimStart() }]
    : now;
