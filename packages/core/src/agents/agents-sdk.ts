import type { Agent } from "./agent.js";

/** OpenAI's Agents SDK. Its shell and patch tools have Codex's names. */
export const agentsSdk: Agent = {
  sideEffects: [],
  unsupported: [/Tool \S+ not found\.?$/],
  unparsable: [
    /An error occurred while parsing tool arguments/,
    /An error occurred while running the tool\. Please try again\. Error: (\w+: )?Invalid JSON input/,
  ],
  unexplained: [/An error occurred while running the tool\. Please try again\.$/],
};
