import { applyPatch, execCommand, type Item, outputFor, reasoning } from "@callward/fixtures";
import { said, testRequestRule } from "../support/request.js";

const quoted = (text: string): Item => ({
  type: "message",
  role: "assistant",
  content: [{ type: "output_text", text }],
});
const search = {
  type: "web_search_call",
  id: "ws_1",
  status: "completed",
  action: { query: "tls" },
};
const task = [
  { type: "input_text", text: "New task." },
  { type: "encrypted_content", encrypted_content: "Review it." },
];
const [command, patch] = [execCommand("ls"), applyPatch("a", "b")];

testRequestRule("plain-items", {
  changes: {
    "makes an agent's message the user's": [
      [{ type: "agent_message", author: "/root", recipient: "/root/kid", content: task }],
      [said("Message from /root to /root/kid:", "New task.", "Review it.")],
    ],
    "quotes a built-in call": [
      [search],
      [quoted('{"type":"web_search_call","action":{"query":"tls"}}')],
    ],
    "does not quote a generated image": [
      [{ type: "image_generation_call", result: "AAAA" }],
      [quoted('{"type":"image_generation_call"}')],
    ],
    "keeps a built-in call's output": [
      [{ type: "apply_patch_call_output", call_id: "c1", output: "Done." }],
      [said("[apply_patch_call_output]", "Done.")],
    ],
    "keeps a program's result": [
      [{ type: "program_output", call_id: "c1", result: "42" }],
      [said("[program_output]", "42")],
    ],
    "does not put the client's words in the model's mouth": [
      [{ type: "mcp_approval_response", approve: true }],
      [said('{"type":"mcp_approval_response","approve":true}')],
    ],
    "types an assistant message": [
      { input: [{ role: "assistant", content: "Hi." }] },
      [{ type: "message", role: "assistant", content: "Hi." }],
    ],
  },
  leaves: {
    "messages, reasoning and named calls": [
      [said("Hi."), reasoning(), command, patch, outputFor(command), outputFor(patch)],
    ],
    "the items of a tool that is still declared": [
      {
        tools: [{ type: "web_search" }, { type: "shell" }],
        input: [search, { type: "shell_call_output", call_id: "c1", output: [] }],
      },
    ],
    "the items of a declared tool whose type is not theirs": [
      {
        multi_agent: { enabled: true },
        tools: [
          "web_search_preview_2025_03_11",
          "computer_use_preview",
          "mcp",
          "programmatic_tool_calling",
          "video_read",
        ].map((type) => ({ type })),
        input: [
          "web_search_call",
          "computer_call_output",
          "mcp_approval_response",
          "program",
          "program_output",
          "video_metadata_call",
          "multi_agent_call_output",
          "agent_message",
        ].map((type) => ({ type })),
      },
    ],
    references: [
      { input: [{ id: "a" }, { id: "b", type: null }, { id: "c", type: "item_reference" }] },
    ],
    "text input": [{ input: "Hi." }],
  },
});
