// Guards a message that came as one document.
import { patch, printJson } from "../../json/lossless.js";
import { asObject, asText, editObjects, type JsonObject, objectsIn } from "../../json/values.js";
import { type FedCall, type FedText, type Feed, isCut, isUnchanged } from "../feed.js";
import {
  endingOf,
  failureOf,
  inputOf,
  ranToEnd,
  readCall,
  reasonAfter,
  writeCall,
} from "./blocks.js";

export function readBody(body: JsonObject, feed: Feed): JsonObject {
  const { content, stop_reason } = body;
  if (!Array.isArray(content)) {
    if (body.error) feed.finish(failureOf(body.error));
    return body;
  }
  feed.identify(body.id);
  const texts = new Map<JsonObject, FedText | undefined>();
  const calls = new Map<JsonObject, FedCall>();
  for (const block of objectsIn(content)) {
    feed.endText();
    if (block.type === "text") texts.set(block, feed.text(asText(block.text) ?? ""));
    if (block.type === "thinking") feed.reasoning(asText(block.thinking) ?? "");
    if (block.type !== "tool_use") continue;
    const text = printJson(block.input ?? {}, body);
    const isWhole = ranToEnd(stop_reason) || block !== content.at(-1);
    calls.set(block, feed.call(readCall(block, text), isWhole));
  }
  const verdict = feed.finish(
    endingOf(stop_reason, asObject(body.usage)),
    stop_reason === "end_turn",
  );

  const blocks = editObjects(content, (block) => {
    const [text, call] = [texts.get(block), calls.get(block)];
    // The API refuses an empty text in the next request.
    if (isCut(text)) {
      return text.kept?.trim() ? patch(block, { text: text.kept }) : [];
    }
    if (!call || isUnchanged(call)) return block;
    return (call.delivered ?? []).map((each, at) =>
      writeCall(each, inputOf(each), at === 0 ? block : {}),
    );
  });
  const made = verdict.made.map((call) => writeCall(call, inputOf(call)));
  return patch(body, {
    content: made.length > 0 ? [...blocks, ...made] : blocks,
    stop_reason: reasonAfter(verdict, stop_reason),
  });
}
