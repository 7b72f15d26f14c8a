import { asList, isObject } from "../json/values.js";
import type { Agent } from "./agent.js";

/** Cline's checklist, which the model may attach to any call. */
const PROGRESS = ["task_progress"];

/** An entry of `commands` is a line, or a program with its arguments. */
const lineOf = (entry: unknown): unknown =>
  isObject(entry) ? [entry.command ?? entry.cmd, ...asList(entry.args)].join(" ") : entry;

/** Cline's extension, and its SDK and CLI, which have the last two tools. */
export const cline: Agent = {
  sideEffects: [
    {
      names: ["execute_command"],
      parameters: ["command", "requires_approval"],
      volatile: ["requires_approval", "timeout", ...PROGRESS],
      runs: ({ command }) => command,
    },
    ...["path", "absolutePath"].flatMap((file) => [
      { names: ["write_to_file"], parameters: [file, "content"], volatile: PROGRESS, file },
      { names: ["replace_in_file"], parameters: [file, "diff"], volatile: PROGRESS, file },
    ]),
    { names: ["apply_patch"], parameters: ["input"], volatile: PROGRESS },
    {
      names: ["run_commands"],
      parameters: ["commands"],
      runs: (input) => [input.commands ?? input].flat().map(lineOf),
    },
    { names: ["editor"], parameters: ["path", "new_text"], file: "path" },
  ],
  unsupported: [
    /\{"error":"(Unknown tool: |Tool call \S+ was rejected before execution: AI_NoSuchToolError)/,
  ],
  unparsable: [
    /(\[.*\] Result:\s+)?The tool execution failed with the following error:\s+<error>\s+Missing value for required parameter/,
    /\{"error":"Tool call \S+ (emitted invalid JSON arguments|was rejected before execution)/,
    /\{"error":"✖ Invalid input/,
  ],
};
