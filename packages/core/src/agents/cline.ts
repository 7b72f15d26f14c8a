import type { Agent } from "./agent.js";

/** Cline's checklist, which the model may attach to any call. */
const PROGRESS = ["task_progress"];

/** Cline's extension, and its SDK, which has the last two tools. */
export const cline: Agent = {
  sideEffects: [
    {
      names: ["execute_command"],
      parameters: ["command", "requires_approval"],
      volatile: ["requires_approval", "timeout", ...PROGRESS],
    },
    ...["path", "absolutePath"].flatMap((file) => [
      { names: ["write_to_file"], parameters: [file, "content"], volatile: PROGRESS, file },
      { names: ["replace_in_file"], parameters: [file, "diff"], volatile: PROGRESS, file },
    ]),
    { names: ["apply_patch"], parameters: ["input"], volatile: PROGRESS },
    { names: ["run_commands"], parameters: ["commands"] },
    { names: ["editor"], parameters: ["path", "new_text"], file: "path" },
  ],
  unsupported: [],
  unparsable: [
    /(\[.*\] Result:\s+)?The tool execution failed with the following error:\s+<error>\s+Missing value for required parameter/,
  ],
};
