import type { Agent } from "./agent.js";

/** qwen-code. `agent` is not listed: equal sub-agents may be meant. */
export const qwenCode: Agent = {
  sideEffects: [
    {
      names: ["run_shell_command", "monitor"],
      parameters: ["command"],
      volatile: ["description", "timeout"],
      runs: ({ command }) => command,
    },
    { names: ["edit"], parameters: ["file_path", "old_string", "new_string"], file: "file_path" },
    { names: ["write_file"], parameters: ["file_path", "content"], file: "file_path" },
    { names: ["notebook_edit"], parameters: ["notebook_path"], file: "notebook_path" },
  ],
  unsupported: [/Tool "[^"]+" not found in registry\./],
  unparsable: [/params(\/\S+)? must /],
  wrappedCall: (name, input) =>
    name === "tool_call" ? { name: input.name, input: input.arguments } : undefined,
};
