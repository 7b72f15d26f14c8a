// Guards a Chat Completions answer that came as one document.
import { endingOfError, wordsIn } from "@callward/chat/internal";
import { linkToDocument, patch } from "../../json/lossless.js";
import { asList, asObject, type JsonObject, objectsIn } from "../../json/values.js";
import { type Feed, isCut, isUnchanged } from "../feed.js";
import {
  asksForManyChoices,
  endingOf,
  looksWhole,
  ranToEnd,
  readCall,
  reasonAfter,
  reasoningIn,
  saysDone,
  withoutNull,
  writeCall,
} from "./calls.js";

const callsIn = ({ message }: JsonObject): JsonObject[] => objectsIn(asObject(message)?.tool_calls);

export const STRAY_CALL = [
  "A call is in a second choice, though one was asked for",
  "it was moved to the first",
] as const;

export function readBody(body: JsonObject, feed: Feed, request: JsonObject): JsonObject {
  const [choice, ...others] = objectsIn(body.choices);
  const message = asObject(choice?.message);
  if (!choice || !message) {
    if (body.error) feed.finish({ ...endingOfError(body.error) });
    return body;
  }
  const strays = asksForManyChoices(request) ? [] : others.flatMap(callsIn);
  const joins = strays.length > 0 && feed.mends(...STRAY_CALL);
  const sent = [...callsIn(choice), ...(joins ? strays : [])];

  feed.reasoning(reasoningIn(message));
  const text = feed.text(wordsIn(message.content));
  const fed = sent.map((native, at) => {
    const call = withoutNull(readCall(native));
    const given = asObject(call.arguments);
    if (given) linkToDocument(given, body);
    return feed.call(call, ranToEnd(choice) || at < sent.length - 1 || looksWhole(call));
  });
  const verdict = feed.finish(endingOf(choice, body.usage), saysDone(choice, request));
  if (!joins && !verdict.stop && fed.every(isUnchanged)) return body;

  const delivered = fed.flatMap((each, at) =>
    isUnchanged(each)
      ? sent.slice(at, at + 1)
      : (each.delivered ?? []).map((call, n) => writeCall(call, n === 0 ? sent[at] : {})),
  );
  // Some backends number the calls of a body too.
  const isNumbered = sent.length > 0 && sent.every(({ index }, at) => index === at);
  const calls = [...delivered, ...verdict.made.map((call) => writeCall(call))].map((call, index) =>
    isNumbered ? patch(call, { index }) : call,
  );
  const guarded = patch(choice, {
    message: patch(message, {
      content: isCut(text) ? text.kept || null : message.content,
      tool_calls: calls.length > 0 ? calls : undefined,
    }),
    finish_reason: reasonAfter(verdict, choice.finish_reason),
  });
  const choices = joins
    ? [guarded]
    : asList(body.choices).map((each) => (each === choice ? guarded : each));
  return patch(body, { choices });
}
