import { patch } from "../../json/lossless.js";
import { asObject, asText, type JsonObject } from "../../json/values.js";
import { readError } from "../../protocol/errors.js";
import { isApiEvent } from "../../protocol/events.js";
import type { StreamRule } from "../reply-rule.js";

const FAILURE = /^[45]\d\d$|error|fail|exceed/i;
const ENDINGS = new Set<unknown>(["completed", "incomplete", "failed"]);

export const eventType: StreamRule = {
  id: "event-type",
  summary: "Make an event of the API out of an error, or an event, that came in another form.",
  isRoutine: true,
  problem: "An error or an event is in a form that clients cannot read",
  remedy: "it was put in the API's form",
  frame(frame, name, { lastSequenceNumber }) {
    const { type } = frame;
    if (type === "error" || type === "response.error") return asError(frame, lastSequenceNumber);
    // The Realtime API ends a response so, and some gateways copy it.
    if (type === "response.done") {
      const status = asObject(frame.response)?.status;
      return ENDINGS.has(status) ? patch(frame, { type: `response.${String(status)}` }) : frame;
    }
    if (isApiEvent(frame)) return frame;
    if (!type && name?.startsWith("response.") && name !== "response.error") {
      return patch(frame, { type: name });
    }
    return showsFailure(frame, name) ? asError(frame, lastSequenceNumber) : frame;
  },
};

/** A `message` alone is no sign: a heartbeat may have one, and an error would end the turn. */
const showsFailure = (frame: JsonObject, name: string | undefined): boolean =>
  Boolean(frame.error) ||
  (!frame.type && Boolean(frame.detail)) ||
  [name, frame.type, frame.object, frame.code, frame.status].some(
    (sign) => (typeof sign === "string" || typeof sign === "number") && FAILURE.test(`${sign}`),
  );

function asError(frame: JsonObject, lastSequenceNumber: number): JsonObject {
  const own = asObject(frame.error) ?? frame;
  if (frame.type === "error" && asText(own.message) && typeof own.code !== "number") return frame;
  const read = readError(frame);
  // With no words it may be no error, unless it says so itself.
  if (!read && (frame.type === "error" || !frame.error)) return frame;
  const error = patch(own === frame ? {} : own, {
    type: read?.type ?? asText(own.type) ?? "server_error",
    code: read?.code ?? (typeof own.code === "number" ? String(own.code) : (own.code ?? null)),
    message: read?.message ?? "The backend gave no reason.",
    param: read?.params[0] ?? null,
  });
  const sequence_number = frame.sequence_number ?? lastSequenceNumber + 1;
  return patch(frame, { type: "error", sequence_number, error });
}
