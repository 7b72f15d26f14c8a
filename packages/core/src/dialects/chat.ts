import {
  createStreamDecoder,
  encodeRequest,
  type Loss,
  UnsupportedRequestError,
} from "@callward/chat";
import { printJson } from "../json/lossless.js";
import { holdsRoundedNumber } from "../json/numbers.js";
import { type JsonObject, objectsIn } from "../json/values.js";
import type { RuleId } from "../names.js";
import { LOWERING } from "../needs/built-in-profiles.js";
import { FOREIGN_COMPACTION, type RequestProblem, unmet } from "../problem.js";
import type { Place } from "../refusals/places.js";
import type { Dialect, Report } from "./dialect.js";

const ESSENTIAL: readonly RuleId[] = [
  ...LOWERING,
  "drop-tools",
  "legal-names",
  "object-schema",
  "no-chains",
  "output-images",
  "summarize",
  "restore-call",
  "chat-dialect",
];

/** The codec orders the messages and writes whole streams itself, so no rule for those is here. */
const USUAL: readonly RuleId[] = [
  "inline-refs",
  "merge-root-union",
  "schema-properties",
  "plain-schemas",
  "duplicate-items",
  "history-calls",
  "orphan-output",
  "output-kind",
  "missing-output",
  "adjacent-outputs",
  "cut-call",
  "text-calls",
  "empty-reply",
  "error-form",
  "cache-marks",
];

const onlyChat = (rest: string, code = "callward_chat_only"): RequestProblem => ({
  code,
  message: `The backend speaks only Chat Completions, which ${rest}`,
});

/** Chat Completions. */
export const chat: Dialect = {
  name: "chat",
  path: "/chat/completions",
  needs: {
    rules: [...ESSENTIAL, ...USUAL],
    dropTools: ["hosted"],
    // The codec reads this itself.
    keepItems: ["compaction"],
  },
  essentialRules: new Set(ESSENTIAL),
  skippedRules: new Set(["chat-reasoning"]),
  lacks: {
    read: onlyChat("stores no responses. Keep the response that you get from the POST."),
    input: onlyChat(
      "neither compacts nor counts tokens. Ask the model for a summary, or read `usage` from a response.",
    ),
    websocket: onlyChat("has no WebSocket. Send the request over HTTP.", "callward_http_only"),
  },
  encode,
  // Little of the client's text can be reused, so the faster printer serves unless a number needs it.
  print: (body, sent) =>
    holdsRoundedNumber({ ...sent, input: undefined })
      ? printJson(body, sent)
      : JSON.stringify(body),
  placesIn: placesInChat,
  decoder: (request, report) =>
    createStreamDecoder({ request, onOtherChoice: () => report(OTHER_CHOICE) }),
};

const OTHER_CHOICE = { problem: "The backend put a call in a second choice, so it did not run" };
const FOREIGN_REASONING = "Some of the earlier reasoning is another backend's, or is damaged";
const NOUNS = { field: "field", tool: "tool type", item: "item type", part: "kind of content" };

function encode(request: JsonObject, report: Report): ReturnType<Dialect["encode"]> {
  let problem: RequestProblem | undefined;

  function onLoss({ kind, name }: Loss): void {
    const remedy = "it was left out";
    if (kind === "reasoning") return report({ problem: FOREIGN_REASONING, remedy });
    // The client chose the name, and findings end up in logs.
    const part = `${NOUNS[kind]} ${/^[\w.]{1,64}$/.test(name) ? `\`${name}\`` : "like one in this request"}`;
    if (kind === "field" || kind === "tool") {
      return report({ problem: `Chat Completions has no ${part}`, remedy, isRoutine: true });
    }
    problem ??=
      name === "compaction"
        ? FOREIGN_COMPACTION
        : unmet(`the ${part}`, "Send its content as text, an image or a file.");
  }

  try {
    return { body: encodeRequest(request, { onLoss }), problem };
  } catch (error) {
    if (!(error instanceof UnsupportedRequestError)) throw error;
    return { body: request, problem: { code: "callward_chat_only", message: error.message } };
  }
}

/** The members in which a message carries reasoning. Other backends may not know them. */
const REASONING = [
  "reasoning_content",
  "reasoning",
  "reasoning_details",
  "thought_signature",
  "extra_content",
];

export function placesInChat(holder: JsonObject): Place[] {
  const places: Place[] = [];
  const add = (path: string, name: string, ...aliases: string[]): void =>
    void places.push({ kind: "bodyField", path, name, holder, aliases });
  if ("max_tokens" in holder) add("max_tokens", "max_tokens");
  const hasMarks = objectsIn(holder.messages).some(({ content }) =>
    objectsIn(content).some((part) => part.cache_control),
  );
  if (hasMarks) {
    add("messages.content.cache_control", "messages.content.cache_control", "cache_control");
  }
  if ("stream_options" in holder) add("stream_options", "stream_options", "include_usage");
  for (const [at, message] of objectsIn(holder.messages).entries()) {
    for (const key of REASONING) {
      if (key in message) add(`messages.${at}.${key}`, `messages.${key}`, key);
    }
    for (const [index, call] of objectsIn(message.tool_calls).entries()) {
      const path = `messages.${at}.tool_calls.${index}.extra_content`;
      if (call.extra_content) add(path, "messages.tool_calls.extra_content", "extra_content");
    }
  }
  return places;
}
