import type { ApiName } from "@callward/core";
import { apiOfAnswer } from "./api.js";
import { isError, type JsonObject } from "@callward/core/internal";
import type { Frame } from "@callward/sse";
import { framesIn } from "../lenient.js";
import { InputError, type Place, placeOf } from "./error.js";
import { parseObject } from "./json.js";
import type { Source } from "./source.js";

/** Whether a source opens with a field or a comment of Server-Sent Events. */
export const isEventStream = ({ bytes }: Source): boolean =>
  /^\s*(data|event|id|retry)?:/.test(bytes.toString("utf8", 0, 65_536));

/** Whether an event is of the Responses API. Streams also carry others, such as keep-alives. */
export const isApiEvent = (event: JsonObject): boolean =>
  isError(event) || (typeof event.type === "string" && event.type.startsWith("response."));

/** The error message for events of some other program or API. */
export const NO_API_EVENT =
  'no event here is of the Responses API, whose types start with "response."; those of another API must come as an event stream';

/**
 * Throws for an event that cannot be read. The guard would pass it on unseen, and a damaged file
 * would then look like a healthy one. Gives the API that the events are of.
 */
export function requireReadableEvents({ name, bytes }: Source): ApiName {
  let offset = 0;
  let events = 0;
  let api: ApiName | undefined;
  for (const frame of framesIn(bytes)) {
    const { data, raw } = frame;
    const blame = (index: number, reason: string): InputError =>
      new InputError(name, reason, placeInData(bytes, offset, frame, index));
    if (data?.trim() && data.trim() !== "[DONE]") {
      const event = parseObject(data, blame);
      if (api === undefined || api === "responses") {
        const own = apiOfAnswer(event);
        if (own !== "responses" || isApiEvent(event)) api = own;
      }
      events++;
    }
    offset += raw.length;
  }
  if (events === 0) throw new InputError(name, "the event stream has no data lines");
  if (!api) {
    throw new InputError(name, "no event here is of Responses, Chat Completions or Messages");
  }
  return api;
}

/** Finds the line and column in the file of one character of a frame's data. */
function placeInData(bytes: Buffer, offset: number, frame: Frame, index: number): Place {
  const before = bytes.toString("utf8", 0, offset);
  const own = bytes.toString("utf8", offset, offset + frame.raw.length);
  const inData = placeOf(frame.data ?? "", index);
  const field = [...own.matchAll(/^\uFEFF?data(?:: ?|$)/gm)][inData.line - 1];
  const start = field ? field.index + field[0].length : 0;
  return placeOf(before + own, before.length + start + inData.column - 1);
}
