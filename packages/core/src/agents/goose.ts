import { asText } from "../json/values.js";
import type { Agent } from "./agent.js";

/** Goose. Older versions put `developer__` before each tool's name. */
export const goose: Agent = {
  sideEffects: [
    {
      names: ["shell", "developer__shell"],
      parameters: ["command"],
      volatile: ["description", "timeout", "timeout_secs"],
      runs: ({ command }) => asText(command),
    },
    { names: ["write", "developer__write"], parameters: ["path", "content"], file: "path" },
    { names: ["edit", "developer__edit"], parameters: ["path", "before", "after"], file: "path" },
    {
      names: ["developer__text_editor"],
      parameters: ["command", "path"],
      readIf: ["command", "view"],
      file: "path",
    },
  ],
  unsupported: [/Unknown tool: \S+$/, /Tool '[^']+' not found\. Available tools: /],
  unparsable: [/Failed to parse arguments: /],
};
