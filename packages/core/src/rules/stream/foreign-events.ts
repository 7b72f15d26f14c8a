import { isApiEvent, isError } from "../../protocol/events.js";
import type { StreamRule } from "../reply-rule.js";

export const foreignEvents: StreamRule = {
  id: "foreign-events",
  summary: "Drop a JSON frame that is no event of the API, unless the client is Codex.",
  isRoutine: true,
  problem: "The stream has frames that are no events of the API, on which the SDKs throw",
  remedy: "they were dropped",
  frame(frame, _, { client, first, isResumable }) {
    if (client?.readsPrivateEvents || isError(frame)) return frame;
    // The SDKs take a keepalive only once the response has begun.
    const isEarly = frame.type === "keepalive" && !first && !isResumable;
    return isApiEvent(frame) && !isEarly ? frame : null;
  },
};
