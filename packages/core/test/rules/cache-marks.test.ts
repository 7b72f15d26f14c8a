import { execCommand, outputFor, userMessage } from "@callward/fixtures";
import { expect, test } from "vitest";
import { sendAsChat } from "../support/chat.js";

const call = execCommand("ls");
const thread = {
  instructions: "Be brief.",
  input: [userMessage("Go."), call, outputFor(call, "a.ts")],
};
const marked = (fields: object) =>
  sendAsChat({}, { ...thread, ...fields }).body.messages.flatMap(({ role, content }) =>
    JSON.stringify(content ?? "").includes("cache_control") ? role : [],
  );

test.each(["anthropic/claude-sonnet-4.6", "qwen3-coder-plus"])(
  "%s gets marks on its instructions and on the ends of its last two requests",
  (model) => {
    expect(marked({ model })).toEqual(["system", "user", "tool"]);
  },
);

test.each([
  ["an open model", { model: "Qwen/Qwen3-Coder-30B" }],
  ["a request with a mark of its own", { model: "claude", cache_control: { type: "ephemeral" } }],
  ["a single question", { model: "claude", input: "Hello." }],
])("%s gets none", (_, fields) => expect(marked(fields)).toEqual([]));

test("a client's mark on a part is kept, and is the only one", () => {
  const part = { type: "input_text", text: "Go.", cache_control: { type: "ephemeral", ttl: "1h" } };
  const { body } = sendAsChat(
    {},
    { ...thread, model: "claude", input: [{ role: "user", content: [part] }] },
  );
  expect(body.messages).toEqual([
    { role: "system", content: "Be brief." },
    { role: "user", content: [{ ...part, type: "text" }] },
  ]);
});
