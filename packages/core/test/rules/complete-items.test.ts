import { said, testRequestRule } from "../support/request.js";

const part = { type: "output_text", text: "Hi." };
const call = { type: "function_call", call_id: "c", name: "f", arguments: "{}" };
const status = "completed";

testRequestRule("complete-items", {
  changes: {
    "completes an answer and a call": [
      [{ role: "assistant", content: [part] }, call],
      [
        {
          role: "assistant",
          content: [{ ...part, annotations: [] }],
          type: "message",
          id: "msg_callward0",
          status,
        },
        { ...call, id: "fc_callward1", status },
      ],
    ],
  },
  leaves: {
    "the user's message": [[said("Go.")]],
    "a call's own id and status": [[{ ...call, id: "fc_1", status: "incomplete" }]],
    "an item that it does not know": [[{ type: "compaction", encrypted_content: "x" }]],
  },
});
