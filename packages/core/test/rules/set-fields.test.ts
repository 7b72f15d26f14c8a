import { expect, test } from "vitest";
import { sendAsChat } from "../support/chat.js";
import { testRequestRule } from "../support/request.js";

testRequestRule("set-fields", {
  profile: { setFields: ["thinking.keep=all", "tool_stream=true", 'provider={"only":["a=b"]}'] },
  changes: {
    "adds text and JSON, beside the client's own members": [
      { thinking: { type: "enabled" } },
      {
        thinking: { type: "enabled", keep: "all" },
        tool_stream: true,
        provider: { only: ["a=b"] },
      },
    ],
  },
  leaves: { "what the client has sent": [{ thinking: "off", tool_stream: false, provider: {} }] },
});

test("a chat backend gets the field under its own name", () => {
  const profile = { setFields: ["max_tokens=900"] };
  expect(sendAsChat(profile, {}).body.max_tokens).toBe(900);
  expect(sendAsChat(profile, { max_output_tokens: 5 }).body.max_tokens).toBe(5);
});
