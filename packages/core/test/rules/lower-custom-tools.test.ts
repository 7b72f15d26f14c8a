import {
  customCall,
  customTool,
  functionCall,
  functionTool,
  outputFor,
  toolSearchTool,
} from "@callward/fixtures";
import { expect } from "vitest";
import { testToolRule } from "../support/request.js";

const lowered = (name: unknown, description: unknown = expect.any(String)) => ({
  type: "function",
  name,
  description,
  strict: false,
  parameters: expect.objectContaining({
    properties: { input: expect.objectContaining({ type: "string" }) },
    required: ["input"],
  }),
});
const format = { type: "grammar", syntax: "lark", definition: "start: LINE+" };
const patchTool = (definition: string) =>
  customTool("apply_patch", {
    description: "Edits files. This is a FREEFORM tool, so do not wrap the patch in JSON.",
    format: { ...format, definition },
  });
const PATCHES = 'start: "*** Begin Patch" LF ("*** Delete File: " name LF)+ "*** End Patch"';
const call = customCall("draw", 'say "hi"\n', { call_id: "c1", id: "ctc_1" });
const asFunction = functionCall("draw", { input: 'say "hi"\n' }, { call_id: "c1" });

testToolRule("lower-custom-tools", {
  changes: {
    "keeps the grammar as description": [
      [customTool("draw", { format })],
      {
        tools: [
          lowered(
            "draw",
            expect.stringMatching(/^The draw tool\..*lark grammar:\nstart: LINE\+$/s),
          ),
        ],
      },
    ],
    "shows a patch's format by example, and no longer forbids JSON": [
      [patchTool(PATCHES)],
      {
        tools: [
          lowered(
            "apply_patch",
            expect.stringMatching(/^Edits files\.\n\n(?!.*start:).*\n\*{3} Delete File: PATH\n/s),
          ),
        ],
      },
    ],
    "keeps a patch's grammar if it has a marker that the examples lack": [
      [patchTool(`${PATCHES} | "*** Copy File: " name`)],
      { tools: [lowered("apply_patch", expect.stringContaining("*** Copy File: "))] },
    ],
    "gives way to a function of the same name": [
      [customTool("draw"), functionTool("draw")],
      { tools: [lowered(expect.stringMatching(/^draw_\w{8}$/)), functionTool("draw")] },
    ],
    "rewrites the history, without the ids of the old kind": [
      { input: [call, outputFor(call, "ok", { id: "ctco_1" })] },
      { input: [asFunction, outputFor(asFunction)] },
    ],
    "follows tool_choice": [
      { tools: [customTool("draw")], tool_choice: { type: "custom", name: "draw" } },
      { tools: [lowered("draw")], tool_choice: { type: "function", name: "draw" } },
    ],
  },
  leaves: {
    "other tools": [[functionTool("a"), toolSearchTool(), { type: "web_search" }]],
    "a call with no name": [{ input: [functionCall("a", {}, { name: undefined })] }],
    "a tool_choice in the Chat Completions form": [
      { tools: [functionTool("a")], tool_choice: { type: "function", function: { name: "a" } } },
    ],
    "a call with its name as namespace": [
      { tools: [functionTool("a")], input: [functionCall("a", {}, { namespace: "a" })] },
    ],
  },
});
