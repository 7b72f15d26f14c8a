import type { Agent } from "./agent.js";

/** Vercel's AI SDK, which has no tools of its own. */
export const aiSdk: Agent = {
  sideEffects: [],
  unsupported: [/Model tried to call unavailable tool /],
  unparsable: [/Invalid input for tool /],
  isSender: (header) => header("user-agent")?.includes("ai-sdk/") === true,
  isStrict: true,
};
