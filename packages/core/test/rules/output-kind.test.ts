import { applyPatch, execCommand, outputFor } from "@callward/fixtures";
import { testRequestRule } from "../support/request.js";

const [command, patch] = [execCommand("ls"), applyPatch("a", "b")];

testRequestRule("output-kind", {
  changes: {
    "follows a custom call": [
      [patch, outputFor(patch, "ok", { type: "function_call_output", id: "fco_1" })],
      [patch, outputFor(patch)],
    ],
    "follows a function call": [
      [command, outputFor(command, "ok", { type: "custom_tool_call_output" })],
      [command, outputFor(command)],
    ],
  },
  leaves: {
    "matching pairs": [[command, patch, outputFor(patch), outputFor(command)]],
    "the way that Codex answers a local shell call": [
      [{ type: "local_shell_call", call_id: command.call_id }, outputFor(command)],
    ],
  },
});
