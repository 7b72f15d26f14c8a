import { patch } from "../../json/lossless.js";
import { asObject } from "../../json/values.js";
import { isOverflow, OVERFLOW_CODE } from "../../protocol/overflow.js";
import { readError } from "../../protocol/errors.js";
import type { StreamRule } from "../reply-rule.js";

/** A rate limit may ask for a shorter prompt too, but compaction would not lift it. */
const STATUSES = new Set([400, 404, 413, 422, 500]);

export const contextOverflow: StreamRule = {
  id: "context-overflow",
  summary: "Give the error for a full context the code after which Codex compacts.",
  problem: "The input is longer than the model's context, and the error says so under another code",
  remedy: `it was given the code \`${OVERFLOW_CODE}\``,
  error(holder, status = 400) {
    const error = STATUSES.has(status) ? readError(holder) : undefined;
    // An `error` event may have the error's members as its own.
    const isFlat = holder.type === "error" && !holder.error;
    const sent = isFlat ? holder : asObject(holder.error);
    if (!error || sent?.code === OVERFLOW_CODE || !isOverflow(error)) return holder;
    const recoded = patch(sent ?? {}, {
      message: error.message,
      type: typeof sent?.type === "string" ? sent.type : "invalid_request_error",
      code: OVERFLOW_CODE,
    });
    return isFlat ? recoded : patch(holder, { error: recoded });
  },
};
