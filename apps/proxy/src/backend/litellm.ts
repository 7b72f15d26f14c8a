import { asObject, asText, LOWERING } from "@callward/core/internal";
import { isLoopback } from "../access.js";
import type { Listing } from "./listed-models.js";

/** What LiteLLM says of each of its deployments. */
export const LITELLM: Listing = {
  question: { path: "/model/info" },
  name: (entry) => entry.model_name,
  size: (entry) => asObject(entry.model_info)?.max_input_tokens,
  // LiteLLM may pass a request on as it is, and a local server then skips the tools that are no flat functions.
  switches(entry) {
    const base = asText(asObject(entry.litellm_params)?.api_base) ?? "";
    const isLocal = URL.canParse(base) && isLoopback(new URL(base).hostname);
    return isLocal ? { rules: LOWERING } : undefined;
  },
};
