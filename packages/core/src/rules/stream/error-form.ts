import { asObject, asText } from "../../json/values.js";
import { readError } from "../../protocol/errors.js";
import type { StreamRule } from "../reply-rule.js";

export const errorForm: StreamRule = {
  id: "error-form",
  summary: "Put an error in the API's form, without which the SDKs show no reason.",
  isRoutine: true,
  problem: "The backend's error is in a form of its own",
  remedy: "it was put in the API's form",
  error(holder) {
    const error = asText(asObject(holder.error)?.message) ? undefined : readError(holder);
    if (!error) return holder;
    const { message, type = null, code = null, params } = error;
    // A validator's list says where each fault is only in `loc`.
    const isList = Array.isArray(holder.detail) || typeof holder.message === "object";
    const places = isList ? ` (${params.join(", ")})` : "";
    return { error: { message: message + places, type, param: params[0] ?? null, code } };
  },
};
