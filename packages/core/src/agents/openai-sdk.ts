import type { Agent } from "./agent.js";

/** OpenAI's SDKs for JavaScript and Python, and what is built on them, such as the Agents SDK. */
export const openaiSdk: Agent = {
  sideEffects: [],
  unsupported: [],
  unparsable: [],
  // A program may replace `user-agent`, and seldom this one.
  isSender: (header) => header("x-stainless-lang") !== undefined,
  isStrict: true,
};
