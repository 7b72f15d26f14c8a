import { asObject, asText } from "../json/values.js";
import { parseJson } from "../json/lossless.js";
import { payloadText } from "../protocol/calls.js";
import type { Agent } from "./agent.js";

/** Claude Code. `Agent` and `Workflow` are not listed: equal sub-agents may be meant. */
export const claudeCode: Agent = {
  sideEffects: [
    {
      names: ["Bash", "PowerShell", "Monitor"],
      parameters: ["command"],
      volatile: ["description", "timeout"],
      runs: ({ command }) => command,
    },
    { names: ["Edit"], parameters: ["file_path", "old_string", "new_string"], file: "file_path" },
    { names: ["Write"], parameters: ["file_path", "content"], file: "file_path" },
    { names: ["NotebookEdit"], parameters: ["notebook_path"], file: "notebook_path" },
    { names: ["SendMessage"], parameters: ["to", "message"], volatile: ["summary"] },
    { names: ["CronCreate"], parameters: ["cron", "prompt"] },
  ],
  unsupported: [/<tool_use_error>Error: No such tool available: /],
  unparsable: [/<tool_use_error>InputValidationError: /],
  // Input that is not JSON is stored as text, inside an object.
  rejectedCall(stored) {
    const input = asObject(parseJson(payloadText(stored)));
    const raw = asText(asObject(input?.["__unparsedToolInput"])?.raw);
    return raw === undefined ? undefined : { name: String(stored.name), arguments: raw };
  },
};
