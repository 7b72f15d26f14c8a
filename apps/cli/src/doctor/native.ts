// Reads an answer in Chat Completions or Messages.
import { type ApiName, createGuard, parseJson } from "@callward/core";
import { asObject, type JsonObject, nativeReplyOf, viewOf } from "@callward/core/internal";
import { framesIn, objectIn } from "../lenient.js";

export interface NativeAnswer {
  /** In the Responses form, if the answer ended. */
  readonly response: JsonObject | undefined;
  readonly calls: readonly JsonObject[];
  /** What is wrong with the answer's form. */
  readonly fault: string | undefined;
}

/** Reads with a guard that changes nothing. */
export function readNative(api: ApiName, body: Uint8Array): NativeAnswer {
  const calls: JsonObject[] = [];
  const inspect = (call: JsonObject): undefined => void calls.push(call);
  const guard = createGuard({
    dryRun: true,
    callRules: [{ id: "doctor", summary: "Notes calls.", inspect }],
  });
  const turn = guard.open(viewOf({ messages: [] }, api));
  const { reply, findings } = turn;
  const native = nativeReplyOf(turn);
  const parse = (data: string): JsonObject | undefined => asObject(parseJson(data));
  const whole = objectIn(body);
  if (whole) native?.respond(whole);
  for (const frame of whole ? [] : framesIn(body)) native?.push(frame, parse);
  native?.end(true, parse);
  const response = asObject(reply.response);
  return {
    response: response?.status === "in_progress" ? undefined : response,
    calls,
    fault: findings.find(({ rule }) => rule === "reply-form")?.message.replace(/;.*/, ""),
  };
}
