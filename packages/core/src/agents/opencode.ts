import { parseJson } from "../json/lossless.js";
import { asObject } from "../json/values.js";
import { payloadText } from "../protocol/calls.js";
import type { Agent } from "./agent.js";

/** opencode. It builds on the AI SDK, and puts its own words before that SDK's. */
export const opencode: Agent = {
  sideEffects: [
    {
      names: ["bash"],
      parameters: ["command"],
      volatile: ["description", "timeout"],
      runs: ({ command }) => command,
    },
    { names: ["edit"], parameters: ["filePath", "oldString", "newString"], file: "filePath" },
    { names: ["write"], parameters: ["filePath", "content"], file: "filePath" },
    { names: ["edit"], parameters: ["path", "oldString", "newString"], file: "path" },
    { names: ["patch"], parameters: ["patchText"] },
  ],
  unsupported: [
    /The arguments provided to the tool are invalid: Model tried to call unavailable tool /,
  ],
  unparsable: [
    /The \S+ tool was called with invalid arguments/,
    /The arguments provided to the tool are invalid: /,
    /Invalid arguments for tool "/,
    /patch verification failed/,
  ],
  // A rejected call is stored as one to `invalid`. Its error quotes the arguments only if they were at fault.
  rejectedCall(stored) {
    const { tool, error } =
      asObject(stored.name === "invalid" && parseJson(payloadText(stored))) ?? {};
    if (typeof tool !== "string" || typeof error !== "string") return undefined;
    const from = Math.max(error.search(/(Text|Value): /), 0);
    return { name: tool, arguments: /^\w+: (.*)\.\nError message: /s.exec(error.slice(from))?.[1] };
  },
};
