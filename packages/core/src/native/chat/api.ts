import { type JsonObject, objectsIn } from "../../json/values.js";
import { placesInChat } from "../../dialects/chat.js";
import type { Place } from "../../refusals/places.js";
import type { NativeApi } from "../api.js";
import { readBody } from "./body.js";
import { errorBody } from "./calls.js";
import { history, readFields, readTool, writeFields, writeTool } from "./request.js";
import { ChatStream } from "./stream.js";

/** Hints that clients send, and that strict backends refuse. A refused limit gets its other name. */
const HINTS = [
  "store",
  "verbosity",
  "min_p",
  "repetition_penalty",
  "usage",
  "thinking",
  "enable_thinking",
  "chat_template_kwargs",
  "max_completion_tokens",
];

function placesIn(holder: JsonObject): Place[] {
  const hints = HINTS.filter((name) => name in holder).map((name) => ({ path: name, name }));
  const members = objectsIn(holder.messages).flatMap((message, at) =>
    ["name", "cache_control"]
      .filter((key) => key in message)
      .map((key) => ({ path: `messages.${at}.${key}`, name: `messages.${key}`, aliases: [key] })),
  );
  const own = [...hints, ...members].map(
    (place): Place => ({ ...place, kind: "bodyField", holder }),
  );
  return [...placesInChat(holder), ...own];
}

/** Chat Completions, as a client speaks it. */
export const chatApi: NativeApi = {
  name: "chat",
  title: "Chat Completions",
  path: "/chat/completions",
  needs: {},
  skippedRules: ["chain-outputs", "drop-items"],
  history,
  readTool,
  writeTool,
  readFields,
  writeFields,
  viewNames: { tool_call_id: "call_id", id: "call_id" },
  placesIn,
  readStream: (feed, request) => new ChatStream(feed, request),
  readBody,
  isStored: () => false,
  namesEvents: false,
  errorBody,
};
