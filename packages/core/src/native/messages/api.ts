import { valueAt } from "../../json/paths.js";
import { isObject, type JsonObject, objectsIn } from "../../json/values.js";
import type { Place } from "../../refusals/places.js";
import type { NativeApi } from "../api.js";
import { errorBody, OVERFLOW_WORDS } from "./blocks.js";
import { readBody } from "./body.js";
import { history, readFields, readTool, writeFields, writeTool } from "./request.js";
import { MessagesStream } from "./stream.js";

const HINTS = ["thinking", "context_management", "output_config.effort", "cache_control"];

function placesIn(holder: JsonObject): Place[] {
  const isMarked = (blocks: unknown): boolean =>
    objectsIn(blocks).some((each) => each.cache_control);
  const marked = [
    isMarked(holder.tools) && "tools",
    isMarked(holder.system) && "system",
    objectsIn(holder.messages).some(({ content }) => isMarked(content)) && "messages.content",
  ].flatMap((list) => (list ? `${list}.cache_control` : []));
  const hints = HINTS.filter((path) => valueAt(holder, path) !== undefined);
  // Where it holds nothing but the effort, a backend may refuse the whole member.
  const config =
    Object.keys(holder.output_config ?? {}).join() === "effort" ? ["output_config"] : [];
  return [...config, ...hints, ...marked].map((name) => ({
    kind: "bodyField",
    path: name,
    name,
    holder,
    aliases: [name.split(".").at(-1)],
  }));
}

/** Anthropic's Messages API. */
export const messagesApi: NativeApi = {
  name: "messages",
  title: "Messages",
  path: "/messages",
  needs: { dropRoles: ["developer"] },
  skippedRules: [],
  history,
  readTool,
  writeTool,
  readFields,
  writeFields,
  viewNames: {
    input_schema: "parameters",
    input: "arguments",
    id: "call_id",
    tool_use_id: "call_id",
  },
  placesIn,
  readStream: (feed) => new MessagesStream(feed),
  readBody,
  isStored: ({ thread }) => isObject(thread),
  namesEvents: true,
  errorBody,
  overflowWords: OVERFLOW_WORDS,
};
