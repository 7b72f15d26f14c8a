import type { Agent } from "./agent.js";

/** Vercel's AI SDK, which has no tools of its own. */
export const aiSdk: Agent = {
  sideEffects: [],
  unsupported: [/Model tried to call unavailable tool /],
  unparsable: [/Invalid input for tool /],
};
