import type { Agent } from "./agent.js";

/** pi, which has had two forms of `edit`. */
export const pi: Agent = {
  sideEffects: [
    {
      names: ["bash", "powershell"],
      parameters: ["command"],
      volatile: ["timeout"],
      runs: ({ command }) => command,
    },
    { names: ["codemode"], parameters: ["code"], runs: ({ code }) => code },
    { names: ["edit"], parameters: ["path", "oldText", "newText"], file: "path" },
    { names: ["edit"], parameters: ["path", "edits"], file: "path" },
    { names: ["write"], parameters: ["path", "content"], file: "path" },
  ],
  unsupported: [/Tool \S+ not found\.?$/],
  unparsable: [/Validation failed for tool "/],
};
